import { withContext } from '@tenon-mcp/protocol';
import type { Sandbox } from './sandbox/sandbox.ts';

export interface FileContext {
  sandbox: Sandbox;
}

export const { defineTool, defineResourceTemplate } = withContext<FileContext>();
