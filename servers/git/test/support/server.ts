import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { spawnServer } from '@tenon-mcp/protocol/testing';
import { expect, onTestFinished } from 'vitest';

export const BUNDLE = join(import.meta.dirname, '..', '..', 'dist', 'main.cjs');
export const POSIX = process.platform !== 'win32';

/** The settings of whoever runs the tests stay out of them. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))),
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: join(import.meta.dirname, 'absent'),
  GIT_AUTHOR_NAME: 'Zoë',
  GIT_AUTHOR_EMAIL: 'author@example.com',
  GIT_COMMITTER_NAME: 'Committer',
  GIT_COMMITTER_EMAIL: 'committer@example.com',
  TZ: 'UTC',
};

export function scratch() {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'tenon-git-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Git itself, at `top`, to set things up and to confirm them. */
export function at(top) {
  const git = (...args) =>
    execFileSync('git', args, { cwd: top, env: ENV, encoding: 'utf8', stdio: 'pipe' }).trim();
  const write = (files, mode?) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(top, name)), { recursive: true });
      writeFileSync(join(top, name), content, { mode });
    }
  };
  const commit = (files, message = 'Change', ...more) => {
    write(files);
    git('add', '--all');
    git('commit', '-m', message, ...more);
    return git('rev-parse', 'HEAD');
  };
  const hook = (name, script) => write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` }, 0o755);
  return { top, git, write, commit, hook };
}

export function makeRepository(files = { 'a.txt': 'one\n' }, top = join(scratch(), 'project')) {
  mkdirSync(top, { recursive: true });
  const repository = at(top);
  repository.git('init', '--initial-branch=main');
  if (files) repository.commit(files, 'First');
  return repository;
}

/** The built server. `ok` and `fails` call a tool and give its text. */
export async function start(args, { env, ...options } = {}) {
  const server = spawnServer(process.execPath, [BUNDLE, ...args], {
    env: { ...ENV, ...env },
    ...options,
  });
  onTestFinished(() => server.child.kill() && server.exited);
  await server.client.open();
  const call = (name, input = {}, signal?) =>
    server.client.request('tools/call', { name: `git_${name}`, arguments: input }, signal);
  const expecting = (isError) => async (name, input?) => {
    const result = await call(name, input);
    expect(result.isError ?? false, result.content[0].text).toBe(isError);
    expect(result.content[0].text.length).toBeLessThanOrEqual(50_000);
    return result.content[0].text;
  };
  return { ...server, call, ok: expecting(false), fails: expecting(true) };
}

/** A repository, and a server on it. */
export async function serve(files?, flags = [], options?) {
  const repository = makeRepository(files);
  return { ...repository, ...(await start(['-r', repository.top, ...flags], options)) };
}
