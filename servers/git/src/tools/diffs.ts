import { READS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { Count, defineTool, paths, Ref, repo_path } from '../define.ts';
import { readDiff, readObject } from '../repository/diffs.ts';

const view = { paths, summary: z.boolean().optional(), offset: Count.optional() };
const patch = { context_lines: Count.default(3), ...view };

export const diffUnstaged = defineTool({
  name: 'git_diff_unstaged',
  title: 'Unstaged diff',
  description: 'Changes not yet staged. summary counts lines by file.',
  input: z.object({ repo_path, ...patch }),
  annotations: READS,
  run: (input, { read }): Promise<string> =>
    read(
      input.repo_path,
      async (repository) => `Unstaged changes:\n${await readDiff(repository, ['diff'], input)}`,
    ),
});

export const diffStaged = defineTool({
  name: 'git_diff_staged',
  title: 'Staged diff',
  description: 'Changes staged for commit.',
  input: z.object({ repo_path, ...patch }),
  annotations: READS,
  run: (input, { read }): Promise<string> =>
    read(
      input.repo_path,
      async (repository) =>
        `Staged changes:\n${await readDiff(repository, ['diff', '--cached'], input)}`,
    ),
});

export const diff = defineTool({
  name: 'git_diff',
  title: 'Diff',
  description: 'Compare the files with a revision, or two revisions as a..b.',
  input: z.object({ repo_path, target: Ref, ...patch }),
  annotations: READS,
  run: ({ target, ...input }, { read }): Promise<string> =>
    read(
      input.repo_path,
      async (repository) =>
        `Diff with ${target}:\n${await readDiff(repository, ['diff', target], input)}`,
    ),
});

export const show = defineTool({
  name: 'git_show',
  title: 'Show',
  description: 'A commit and its patch, or a file as revision:path.',
  input: z.object({ repo_path, revision: Ref, ...view }),
  annotations: READS,
  run: (input, { read }): Promise<string> =>
    read(input.repo_path, (repository) => readObject(repository, input.revision, input)),
});
