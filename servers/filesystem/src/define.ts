import { type ToolAnnotations, withContext } from '@tenon-mcp/protocol';
import type { Sandbox } from './sandbox/sandbox.ts';

export interface FileContext {
  sandbox: Sandbox;
}

export const { defineTool, defineResourceTemplate } = withContext<FileContext>();

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const ADDS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  openWorldHint: false,
};
export const ALTERS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: true,
  openWorldHint: false,
};
