import { mkdirSync, rmdirSync } from 'node:fs';
import { FileError, hasCode } from '@tenon-mcp/protocol/roots';
import { parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';
import { statOf } from './open.ts';

/** Makes a folder and its parents for `work`. If that fails, the folders that were made go again. */
export async function inNewFolders<Result>(
  sandbox: Sandbox,
  folder: RealPath,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const made: RealPath[] = [];
  try {
    makeFolders(sandbox, folder, made);
    return await work();
  } catch (error) {
    for (const real of made.reverse()) removeIfEmpty(sandbox, real);
    throw error;
  }
}

function makeFolders(sandbox: Sandbox, real: RealPath, made: RealPath[]): void {
  const stats = statOf(sandbox, real);
  if (stats?.isDirectory()) return;
  if (stats) throw new FileError(`${real} exists and is not a directory.`);
  if (sandbox.policy.allowed.includes(real)) throw new FileError(`${real} no longer exists.`);
  makeFolders(sandbox, parentOf(real), made);
  try {
    using pinned = sandbox.pin(real);
    mkdirSync(pinned.path);
    made.push(real);
  } catch (error) {
    // Another program may have made it just now.
    if (!hasCode(error, 'EEXIST') || !statOf(sandbox, real)?.isDirectory()) throw error;
  }
}

function removeIfEmpty(sandbox: Sandbox, real: RealPath): void {
  try {
    using pinned = sandbox.pin(real);
    rmdirSync(pinned.path);
  } catch {
    // Another program has put something in it.
  }
}
