import type { ToolAnnotations } from '@tenon-mcp/protocol';

export const COMPUTES: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const LOOKS_UP: ToolAnnotations = { readOnlyHint: true, openWorldHint: true };
