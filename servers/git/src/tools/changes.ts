import { ADDS, READS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { defineTool, paths, repo_path, Text } from '../define.ts';
import { listed, shown, withNotes } from '../reply.ts';
import { commitStaged } from '../repository/commit.ts';
import { failure, GitError } from '../repository/git.ts';
import { describeStatus, readOnlyStaged, readStatus } from '../repository/status.ts';
import { namesIn } from '../repository/untracked.ts';

export const status = defineTool({
  name: 'git_status',
  title: 'Status',
  description: 'The branch, and what is staged, changed or untracked.',
  input: z.object({ repo_path, paths }),
  annotations: READS,
  run: ({ repo_path, paths }, { read }): Promise<string> =>
    read(repo_path, async (repository) => {
      const { top, gitDirectory } = repository.location;
      if (top === gitDirectory)
        return `Repository status:\nA bare repository, on branch ${await repository.currentBranch()}`;
      return `Repository status:\n${await describeStatus(await readStatus(repository, repository.pathspecs(paths)), repository)}`;
    }),
});

export const add = defineTool({
  name: 'git_add',
  title: 'Stage',
  description: 'Stage files or folders.',
  input: z.object({ repo_path, files: z.array(z.string()).min(1) }),
  annotations: ADDS,
  run: ({ repo_path, files }, { change }): Promise<string> =>
    change(repo_path, async (repository) => {
      const input = repository.pathspecs(files).join('\0');
      const outcome = await repository.change(
        ['add', '--pathspec-from-file=-', '--pathspec-file-nul'],
        { input, mayFail: true },
      );
      const { status, stderr } = outcome;
      if (status !== 0 && !stderr.includes('are ignored by one of')) throw failure('add', outcome);
      if (status !== 0) {
        // Git also complains of a tracked file in an ignored folder, which it stages all the same.
        const asked = files.map((file) => `./${repository.pathOf(file)}\0`).join('');
        const checked = await repository.read(['check-ignore', '-z', '--stdin'], {
          input: asked,
          mayFail: true,
        });
        if (Number(checked.status) > 1) throw failure('add', outcome);
        const ignored = namesIn(checked);
        if (ignored.length > 0)
          throw new GitError(
            `These are ignored, and were not staged. Any others were.\n${listed(ignored.map(shown))}`,
          );
      }
      return withNotes(
        'Files staged successfully',
        /^warning: adding embedded.*/m.exec(stderr)?.[0],
      );
    }),
});

export const reset = defineTool({
  name: 'git_reset',
  title: 'Unstage',
  description: 'Unstage everything. Files are not changed.',
  input: z.object({ repo_path }),
  annotations: ADDS,
  run: ({ repo_path }, { change }): Promise<string> =>
    change(repo_path, async (repository) => {
      await repository.checkNothingUnfinished();
      const onlyStaged = await readOnlyStaged(repository);
      await repository.change(['reset', '--quiet']);
      const kept = listed(onlyStaged.map(({ path, blob }) => `${blob} ${shown(path)}`));
      return `All staged changes reset${kept && `\nThese were staged in another form than they have now. git_show gives that by its hash:\n${kept}`}`;
    }),
});

export const commit = defineTool({
  name: 'git_commit',
  title: 'Commit',
  description: 'Commit what is staged, or conclude a merge.',
  input: z.object({ repo_path, message: Text }),
  annotations: ADDS,
  run: ({ repo_path, message }, { change }): Promise<string> =>
    change(repo_path, (repository) => commitStaged(repository, message)),
});
