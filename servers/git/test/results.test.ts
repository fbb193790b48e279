import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Pager } from '../src/reading/pages.ts';
import { POSIX, serve } from './support/server.ts';

const CUT = /\n\[Cut\. Go on with offset (\d+)\.\]$/;

/** The hashes of a log, read one commit at a time. */
async function paged(ok, input) {
  const hashes = [];
  for (let skip = 0; skip !== undefined; ) {
    const page = await ok('log', { ...input, max_count: 1, skip });
    hashes.push(...(page.match(/(?<=^Commit: )\w+/gm) ?? []));
    skip = /skip (\d+)/.exec(page)?.[1];
  }
  return hashes;
}

describe('git_log', () => {
  it('finds code as git log -S does, with every filter, in pages', async () => {
    const { ok, git, commit } = await serve();
    commit({ 'a.js': 'userId\n' }, 'Add');
    const recased = commit({ 'a.js': 'userID\n' }, 'Recase [x]', '--author=Émile <e@example.com>');
    for (const n of [1, 2, 3]) commit({ other: `${n}` });
    const last = commit({ 'b.js': 'userID, again\n' }, 'Use');
    commit({ other: 'last' });
    const code = 'userID';
    expect(await paged(ok, { code })).toEqual(git('log', '-SuserID', '--format=%H').split('\n'));
    expect(await paged(ok, { code })).toEqual([last, recased]);
    for (const filter of [
      { text: 'RECASE [X]' },
      { author: 'émile' },
      { paths: ['a.js'] },
      { range: 'HEAD~2' },
    ])
      expect(await paged(ok, { code, ...filter })).toEqual([recased]);
    expect(await paged(ok, { code, end_timestamp: '2001-01-01' })).toEqual([]);
  });

  it('lists the merge that resolved a conflict in one file, and no other merge', async () => {
    const { ok, git, commit } = await serve();
    git('branch', 'other');
    git('switch', '-c', 'side');
    commit({ 'a.txt': 'side\n' });
    git('switch', 'other');
    commit({ 'b.txt': 'other\n' });
    git('switch', 'main');
    commit({ 'a.txt': 'main\n' });
    await ok('merge', { branch: 'side' });
    const resolution = commit({ 'a.txt': 'both\n' }, 'Resolve');
    git('merge', '--no-edit', 'other');
    const hashes = await paged(ok, { paths: ['a.txt'] });
    expect(hashes[0]).toBe(resolution);
    expect(hashes.sort()).toEqual(git('log', '--format=%H', '--', 'a.txt').split('\n').sort());
  });

  it('follows one file through renames, whoever made them', async () => {
    const { ok, git, commit, top } = await serve();
    const body = 'a line that stays\n'.repeat(20);
    const first = commit({ 'd/[old]': body }, 'Write', '--author=Writer <w@example.com>');
    const hashes = [first];
    for (const [from, to] of [
      ['d/[old]', 'middle'],
      ['middle', 'new'],
    ]) {
      commit({ other: from });
      git('mv', from, to);
      hashes.unshift(commit({}, 'Move'));
      hashes.unshift(commit({ [to]: body + to }, 'Edit'));
    }
    expect(await paged(ok, { paths: ['new'] })).toEqual(hashes);
    for (const filter of [{ author: 'writer' }, { text: 'write' }, { code: 'stays' }])
      expect(await paged(ok, { paths: ['new'], ...filter })).toEqual([first]);
    expect(await paged(ok, { paths: ['d'] })).toEqual(hashes.slice(-3).filter((_, n) => n !== 0));
    rmSync(join(top, 'new'));
    hashes.unshift(commit({}, 'Delete'));
    expect(await paged(ok, { paths: ['new'] })).toEqual(hashes);
  });
});

describe('pages', () => {
  it.each([
    ['blank lines', `a\n${'\n'.repeat(120_000)}b`],
    ['CRLF and spaces', `\uFEFF${'  é \t\r\n\r\n'.repeat(20_000)}`],
    ['one long line', `a\n${'é😀 '.repeat(40_000)}\nb\n`],
  ])('of a file join to it: %s', async (_, content) => {
    const { ok } = await serve({ file: content });
    let joined = '';
    for (let offset = 0; offset !== undefined; ) {
      const page = await ok('show', { revision: 'HEAD:file', offset });
      joined += page.replace(CUT, '');
      offset = CUT.exec(page)?.[1];
    }
    expect(joined === content).toBe(true);
  });

  it('of a patch join to it', async () => {
    const { ok, write, git } = await serve({ file: '' });
    write({ file: `${'  \n'.repeat(40_000)}${'x'.repeat(100_000)}\nend\n` });
    let [, joined, offset] = /^.*?\n(.*)\nLines added.*offset (\d+)/s.exec(
      await ok('diff_unstaged'),
    );
    while (offset !== undefined) {
      const page = await ok('diff_unstaged', { offset });
      joined += page.replace('Unstaged changes:\n', '').replace(CUT, '');
      offset = CUT.exec(page)?.[1];
    }
    expect(joined === `${git('diff')}\n`).toBe(true);
  });

  it('of blame give each line once', async () => {
    const lines = Array.from({ length: 3000 }, (_, n) => (n % 2 ? `${n} ` : ' '));
    const { ok } = await serve({ file: `${lines.join('\n')}\n` });
    const found = [];
    for (let start_line = 1; start_line !== undefined; ) {
      const page = await ok('blame', { path: 'file', start_line });
      found.push(...page.match(/(?<=\d\) ).*/g));
      start_line = /start_line (\d+)/.exec(page)?.[1];
    }
    expect(found).toEqual(lines);
  });

  it('join however the stream is chunked', () => {
    const run = fc.tuple(fc.constantFrom('a', '\n', '😀', 'é\r\n'), fc.nat(15_000));
    fc.assert(
      fc.property(
        fc.array(run, { maxLength: 6 }),
        fc.integer({ min: 500, max: 70_000 }),
        (runs, size) => {
          const text = runs.map(([unit, count]) => unit.repeat(count)).join('');
          const bytes = Buffer.from(text);
          let joined = '';
          for (let offset = 0; !Number.isNaN(offset); ) {
            const pager = new Pager(40_000, offset);
            for (let at = 0; at < bytes.length; at += size)
              pager.add(bytes.subarray(at, at + size));
            const page = pager.finish();
            expect(page.text.isWellFormed() && Buffer.byteLength(page.text) <= 40_000).toBe(true);
            joined += page.text;
            offset = Number(/\d+/.exec(page.note || '')?.[0]);
          }
          expect(joined === text).toBe(true);
        },
      ),
      { seed: 14, numRuns: 60 },
    );
  });
});

it.runIf(POSIX).each(['\n', '\r', '\u0085', '\u2028', '\u001b[2K'])(
  'no name with %j in it forges a line',
  async (control) => {
    const name = `x${control}Forged:${control}y`;
    const { ok, fails, git, write, commit } = await serve();
    const replies = [];
    write({ [name]: 'one\n'.repeat(9) });
    replies.push(await ok('status'));
    expect(JSON.parse(/^ {2}(".*")$/m.exec(replies[0])[1])).toBe(name);
    commit({}, 'Add', `--author=${name.replaceAll('\n', '')} <a@example.com>`);
    git('switch', '-c', 'side');
    commit({ [name]: 'theirs\n' });
    git('switch', 'main');
    write({ [name]: 'edited\n' });
    replies.push(await fails('checkout', { branch_name: 'side' }));
    replies.push(await fails('merge', { branch: 'side' }));
    replies.push(await fails('add', { files: [`missing${name}`] }));
    replies.push(await fails('add', { files: [`../${name}`] }));
    replies.push(await fails('status', { repo_path: name }));
    replies.push(await ok('diff_unstaged'), await ok('diff_unstaged', { summary: true }));
    replies.push(await ok('stash', { message: name }), await ok('stash_list'));
    git('tag', '-m', name, 'tag');
    git('switch', '-c', name.replace(/[\0- :[]/g, ''));
    git('mv', name, 'moved');
    commit({ moved: `${'one\n'.repeat(9)}two\n` });
    replies.push(await ok('blame', { path: 'moved' }), await ok('status'));
    replies.push(await ok('grep', { pattern: 'one', revision: 'main' }));
    for (const revision of ['HEAD', 'main', 'main:']) replies.push(await ok('show', { revision }));
    for (const tool of ['log', 'branch', 'tag_list']) replies.push(await ok(tool));
    git('switch', 'main');
    commit({ [name]: 'ours\n' });
    replies.push(await ok('merge', { branch: 'side' }), await fails('add', { files: ['.'] }));
    for (const reply of replies) expect(reply).not.toMatch(/^Forged|(?![\n\t])[\p{Cc}\u2028]/mu);
  },
);

it('git_show of a stash has its untracked files', async () => {
  const { ok, write } = await serve();
  write({ 'new/b.txt': 'untracked\n' });
  await ok('stash', { include_untracked: true });
  expect(await ok('show', { revision: 'stash@{0}' })).toMatch(/new\/b\.txt.*\+untracked/s);
  write({ 'a.txt': 'two\n', 'c.txt': 'c\n' });
  await ok('stash', { include_untracked: true });
  expect(await ok('show', { revision: 'stash', summary: true })).toMatch(/\ta\.txt.*\tc\.txt/s);
  const narrowed = await ok('show', { revision: 'stash', paths: ['c.txt'] });
  expect([narrowed.includes('+c'), narrowed.includes('a.txt')]).toEqual([true, false]);
});

describe('conflict markers', () => {
  async function conflicted({ before = '', end = '\n', attributes = '' } = {}) {
    const version = (line) => ({ 'd/a.md': `${before}${line}${end}` });
    const server = await serve({ ...version('base'), '.gitattributes': attributes });
    server.git('switch', '-c', 'side');
    server.commit(version('theirs'));
    server.git('switch', 'main');
    server.commit(version('ours'));
    expect(await server.ok('merge', { branch: 'side' })).toContain('conflicts');
    return server;
  }

  it.each([
    [{}, 7],
    [{ end: '\r\n' }, 7],
    [{ attributes: '*.md conflict-marker-size=12 -diff' }, 12],
    [{ attributes: '*.md conflict-marker-size=3' }, 3],
  ])('are neither staged nor committed: %j', async (options, size) => {
    const { fails, git, write } = await conflicted(options);
    const lines = `d/a.md:1: ${'<'.repeat(size)} HEAD\nd/a.md:3: ${'='.repeat(size)}\nd/a.md:5: ${'>'.repeat(size)} side`;
    write({ other: '' });
    for (const file of ['d/a.md', 'd', '.', '*.md'])
      expect(await fails('add', { files: ['other', file] })).toContain(lines);
    expect(git('status', '--porcelain')).toBe('UU d/a.md\n?? other');
    expect(await fails('commit', { message: 'Merge' })).toContain(lines);
    git('add', '.');
    write({ 'd/a.md': 'resolved, but not staged\n' });
    expect(await fails('commit', { message: 'Merge' })).toContain(lines);
  });

  it('are told from the lines that a file had, and from an underline', async () => {
    const before = '<<<<<<< HEAD\nan example\n=======\n>>>>>>> other\n\n\n\n';
    const { ok, fails, write } = await conflicted({ before });
    expect(await fails('add', { files: ['.'] })).toContain('d/a.md:12: >>>>>>> side');
    write({ 'd/a.md': `${before}ours\n>>>>>>> side\n`, 'new.md': before });
    await fails('add', { files: ['.'] });
    await ok('add', { files: ['new.md'] });
    write({ 'd/a.md': `${before}Heading\n=======\n` });
    await ok('add', { files: ['.'] });
    await ok('commit', { message: 'Merge' });
    write({ 'd/a.md': before.repeat(2) });
    await ok('add', { files: ['.'] });
    await ok('commit', { message: 'Another example' });
  });

  it('are found after a stash, and a deletion resolves them', async () => {
    const { ok, fails, write, commit, git, top } = await serve();
    write({ 'a.txt': 'stashed\n' });
    await ok('stash');
    commit({ 'a.txt': 'committed\n' });
    await ok('stash', { action: 'pop' });
    expect(await fails('add', { files: ['.'] })).toContain('a.txt:1: <<<<<<< Updated upstream');
    git('add', '.');
    await fails('commit', { message: 'Pop' });
    rmSync(join(top, 'a.txt'));
    await ok('add', { files: ['.'] });
    await ok('commit', { message: 'Delete' });
  });
});
