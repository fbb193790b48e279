import { withContext } from '@tenon-mcp/protocol';
import type { Engine } from './engine/engine.ts';
import type { Memo } from './notes/memo.ts';
import type { OpenQuestions } from './notes/open-questions.ts';

export interface DatabaseContext {
  engine: Engine;
  memo: Memo;
  questions: OpenQuestions;
}

export const { defineTool, defineResource, defineResourceTemplate } =
  withContext<DatabaseContext>();
