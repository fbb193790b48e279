import { withContext } from '@tenon-mcp/protocol';
import type { Engine } from './engine/engine.ts';
import type { Memo } from './memo.ts';
import type { OpenQuestions } from './open-questions.ts';

export interface DatabaseContext {
  engine: Engine;
  memo: Memo;
  questions: OpenQuestions;
}

export const { defineTool, defineResource, defineResourceTemplate } =
  withContext<DatabaseContext>();
