import { type ToolAnnotations, withContext } from '@tenon-mcp/protocol';
import type { Engine } from './engine/engine.ts';
import type { Memo } from './memo.ts';

export interface DatabaseContext {
  engine: Engine;
  memo: Memo;
}

export const { defineTool, defineResource, defineResourceTemplate } =
  withContext<DatabaseContext>();

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const ADDS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  openWorldHint: false,
};
export const ALTERS: ToolAnnotations = { ...ADDS, destructiveHint: true };
