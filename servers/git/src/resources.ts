import { isUtf8 } from 'node:buffer';
import { type ResourceContent, ToolError } from '@tenon-mcp/protocol';
import { defineResourceTemplate, type GitContext, Ref } from './define.ts';
import { readObject } from './repository/diffs.ts';
import { completeRef } from './repository/refs.ts';

/** In base64, it stays under the 10 MiB that the official clients take. */
const MAX_FILE_BYTES = 7 * 2 ** 20;
const PARTS =
  'repo is the name of an allowed repository, or its path. Percent-encode any slash in repo and revision.';

export function completeRevision(
  typed: string,
  context: GitContext & { arguments: Record<string, string> },
): Promise<string[]> {
  const { repo, repo_path = repo } = context.arguments;
  return context.read(repo_path, (repository) => completeRef(repository, typed));
}

export const fileResource = defineResourceTemplate({
  uriTemplate: 'git://{repo}/file/{revision}/{+path}',
  name: 'file',
  title: 'A file at a revision',
  description: PARTS,
  complete: { revision: completeRevision },
  run: ({ repo, revision, path }, { read }): Promise<ResourceContent> =>
    read(repo, async (repository) => {
      if (!Ref.safeParse(revision).success) return undefined;
      const args = ['cat-file', 'blob', `${revision}:${repository.pathOf(path)}`];
      const { status, bytes, text, isCut } = await repository.read(args, {
        maxBytes: MAX_FILE_BYTES,
        mayFail: true,
      });
      if (isCut) throw new ToolError(`${path} is over 7 MiB. git_show reads text in pages.`);
      if (status !== 0) return undefined;
      return isUtf8(bytes) && !bytes.includes(0)
        ? { data: text, mimeType: 'text/plain' }
        : { data: bytes, mimeType: 'application/octet-stream' };
    }),
});

export const commitResource = defineResourceTemplate({
  uriTemplate: 'git://{repo}/commit/{+revision}',
  name: 'commit',
  title: 'A commit and its patch',
  description: PARTS,
  mimeType: 'text/plain',
  complete: { revision: completeRevision },
  run: ({ repo, revision }, { read }): Promise<ResourceContent> =>
    read(repo, async (repository) => {
      const [hash] = Ref.safeParse(revision).success
        ? await repository.resolve(`${revision}^{commit}`)
        : [];
      return hash && readObject(repository, hash, {});
    }),
});
