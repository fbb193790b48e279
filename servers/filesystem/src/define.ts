import { withContext } from '@tenon-mcp/protocol';
import type { Sandbox } from './sandbox/sandbox.ts';

export interface FileContext {
  sandbox: Sandbox;
}

/** What work on files needs of a request. */
export interface Work extends FileContext {
  signal: AbortSignal;
}

export const { defineTool, defineResourceTemplate } = withContext<FileContext>();
