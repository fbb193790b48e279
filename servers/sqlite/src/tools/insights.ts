import { ADDS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { defineTool } from '../define.ts';
import { MEMO_URI } from '../resources.ts';

export const appendInsight = defineTool({
  name: 'append_insight',
  title: 'Record an insight',
  description: `Add a finding to the memo ${MEMO_URI}. The database is not changed.`,
  input: z.object({ insight: z.string().trim().min(1) }),
  annotations: ADDS,
  run({ insight }, { memo, resourceUpdated }): string {
    memo.add(insight);
    resourceUpdated(MEMO_URI);
    return 'Insight added to memo';
  },
});
