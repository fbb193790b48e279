import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { at, makeRepository, POSIX, scratch, serve, start } from './support/server.ts';

const textOf = (top, name) => readFileSync(join(top, name), 'utf8');
const VERSION = /\d+\.\d+/.exec(execFileSync('git', ['version'], { encoding: 'utf8' }))[0];
const HAS_REFTABLE = VERSION.localeCompare('2.45', 'en', { numeric: true }) >= 0;
/** Before 2.38 git cannot try a merge in memory. */
const OLD_GIT = ['merge-tree*'];

/** The real git, except that the commands which match a shell pattern fail. */
function gitFailing(patterns) {
  const { top, write } = at(scratch());
  const refusal = `case "$*" in ${patterns.join('|')}) echo "fatal: broken" >&2; exit 128;; esac`;
  write({ git: `#!/bin/sh\n${refusal}\nPATH="\${PATH#*:}" exec git "$@"\n` }, 0o755);
  return { env: { PATH: `${top}${delimiter}${process.env.PATH}` } };
}

/** `feature` adds a file that `main` ignores. */
function addIgnored({ git, write, commit }, name = 'conf/local.ini') {
  git('switch', '-c', 'feature');
  commit({ [name]: 'theirs' });
  git('switch', 'main');
  commit({ '.gitignore': '*.ini\n' });
  write({ [name]: 'mine' });
}

describe.runIf(POSIX)('where a check fails, nothing is changed:', () => {
  it.each([[[...OLD_GIT, 'diff*']], [[...OLD_GIT, 'merge-base*']], [['ls-files*']]])(
    'a merge without %s',
    async (patterns) => {
      const server = await serve(undefined, [], gitFailing(patterns));
      addIgnored(server);
      expect(await server.fails('merge', { branch: 'feature' })).toContain('broken');
      expect(textOf(server.top, 'conf/local.ini')).toBe('mine');
    },
  );

  it.each(['diff*', 'hash-object*'])('a stash without %s', async (pattern) => {
    const { fails, git, write, top } = await serve({ a: '', b: '' }, [], gitFailing([pattern]));
    git('update-index', '--assume-unchanged', 'b');
    write({ a: 'work', b: 'work' });
    expect(await fails('stash')).toContain('broken');
    expect([textOf(top, 'a'), textOf(top, 'b')]).toEqual(['work', 'work']);
  });

  it('a stash that comes back without diff', async () => {
    const { fails, git, write, top } = await serve(undefined, [], gitFailing(['diff*']));
    write({ 'local.ini': 'stashed' });
    git('add', '.');
    git('stash');
    write({ '.gitignore': '*.ini\n', 'local.ini': 'mine' });
    expect(await fails('stash', { action: 'pop' })).toContain('could not tell');
    expect(textOf(top, 'local.ini')).toBe('mine');
  });

  it('a fetch whose refspecs cannot be read', async () => {
    const { fails, git } = await serve(undefined, ['--allow-remote'], gitFailing(['*--get-all*']));
    git('remote', 'add', 'origin', makeRepository().top);
    expect(await fails('fetch')).toContain('broken');
  });
});

describe.runIf(POSIX).each([
  ['this git', ['none']],
  ['an old git', OLD_GIT],
])('with %s, a merge spares an ignored file', (_, patterns) => {
  it('in a clone without trees, and otherwise works there', async () => {
    const source = makeRepository();
    addIgnored(source);
    source.git('config', 'uploadpack.allowFilter', 'true');
    const { top, git, write } = at(scratch());
    git('clone', '--filter=tree:0', pathToFileURL(source.top).href, '.');
    write({ 'conf/local.ini': 'mine' });
    const { ok, fails } = await start(['-r', top], gitFailing(patterns));
    expect(await fails('merge', { branch: 'origin/feature' })).toContain('first:\nconf/local.ini');
    expect(textOf(top, 'conf/local.ini')).toBe('mine');
    git('clean', '-fdX');
    await ok('merge', { branch: 'origin/feature' });
  });

  it('in a folder that was renamed', async () => {
    const server = await serve({ 'conf/kept': 'kept\n' }, [], gitFailing(patterns));
    addIgnored(server);
    server.git('mv', 'conf', 'settings');
    server.git('commit', '-m', 'Rename');
    expect(await server.fails('merge', { branch: 'feature' })).toContain('settings/local.ini');
    expect(textOf(server.top, 'settings/local.ini')).toBe('mine');
  });

  it('on a branch with no commits', async () => {
    const server = await serve({ 'local.ini': 'theirs' }, [], gitFailing(patterns));
    server.git('switch', '--orphan', 'empty');
    server.write({ '.git/info/exclude': '*.ini\n', 'local.ini': 'mine' });
    expect(await server.fails('merge', { branch: 'main' })).toContain('first:\nlocal.ini');
    server.git('clean', '-fX');
    await server.ok('merge', { branch: 'main' });
  });
});

it.runIf(process.platform === 'linux')(
  'spares an ignored file whose name is not UTF-8',
  async () => {
    const { fails, git, commit, top } = await serve();
    const file = Buffer.concat([Buffer.from(top), Buffer.from('/caf\xe9.ini', 'latin1')]);
    git('switch', '-c', 'feature');
    writeFileSync(file, 'theirs');
    commit({});
    git('switch', 'main');
    commit({ '.gitignore': '*.ini\n' });
    writeFileSync(file, 'mine');
    expect(await fails('merge', { branch: 'feature' })).toContain('Move them first');
    expect(readFileSync(file, 'utf8')).toBe('mine');
  },
);

it('switches in a clone that has no trees yet', async () => {
  const source = makeRepository();
  source.git('config', 'uploadpack.allowFilter', 'true');
  const { top, git } = at(scratch());
  git('clone', '--filter=tree:0', '--no-checkout', pathToFileURL(source.top).href, '.');
  await (await start(['-r', top])).ok('checkout', { branch_name: 'main' });
  expect(textOf(top, 'a.txt')).toBe('one\n');
});

it('refuses a fetch that would force a branch by its short name', async () => {
  const { fails, git } = await serve(undefined, ['--allow-remote']);
  git('remote', 'add', 'origin', makeRepository().top);
  git('config', 'remote.origin.fetch', '+main:work');
  expect(await fails('fetch')).toContain('overwrite local branches');
});

describe.each(['files', 'reftable'])(
  'with refs in %s, an operation is not forgotten:',
  (format) => {
    const test = it.runIf(format === 'files' || HAS_REFTABLE);

    async function conflicting() {
      const repository = at(join(scratch(), 'project'));
      mkdirSync(repository.top);
      repository.git(
        'init',
        '-b',
        'main',
        ...(format === 'files' ? [] : ['--ref-format=reftable']),
      );
      const commits = ['1', '2', '3', '4'].map((text) => repository.commit({ a: text }));
      return { ...repository, ...(await start(['-r', repository.top])), commits };
    }

    test.each(['cherry-pick', 'revert'])('a %s', async (command) => {
      const { ok, fails, git, commits } = await conflicting();
      expect(() => git(command, commits[1])).toThrow();
      expect(await ok('status')).toContain(`A ${command} is in progress`);
      for (const tool of ['reset', 'stash']) expect(await fails(tool)).toContain(`A ${command}`);
      git(command, '--abort');
      await ok('reset');
    });

    test('a series, between two of its commits', async () => {
      const { ok, git, commit, commits } = await conflicting();
      expect(() => git('cherry-pick', commits[1], commits[2])).toThrow();
      commit({ a: 'resolved' });
      expect(await ok('status')).toContain('A cherry-pick is in progress');
    });
  },
);
