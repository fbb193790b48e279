import { simpleGit } from 'simple-git';
import { relayed } from '../reply.ts';
import { Capture } from './capture.ts';
import { type Environment, READING } from './environment.ts';

const OLDEST_GIT = '2.31';
const DEFAULT_MAX_BYTES = 16 * 2 ** 20;
const MESSAGE_LENGTH = 8000;
/** A hook may leave something running that holds git's output open. */
const LAST_OUTPUT_MS = 500;

/** A failure whose message is meant for the caller. */
export class GitError extends Error {}

export interface GitSettings {
  timeoutMs: number;
  isVerbose: boolean;
}

export interface RunOptions {
  /** Standard input. */
  input?: string;
  /** A read that prints more is stopped, and `isCut`. */
  maxBytes?: number;
  skipLines?: number;
  /** Takes the output, in place of a plain window of `maxBytes` after `skipLines`. */
  capture?: Pick<Capture, 'add' | 'bytes' | 'isCut'>;
  /** Gives a failure back as an outcome, in place of throwing it. */
  mayFail?: boolean;
}

export interface Invocation extends RunOptions, GitSettings {
  cwd: string;
  environment: Environment;
  signal?: AbortSignal;
  /** Whether it runs to its end, however much it prints. */
  isChange?: boolean;
}

export interface Outcome {
  /** `null` if a signal ended it. */
  status: number | null;
  bytes: Buffer;
  text: string;
  isCut: boolean;
  /** The end of standard error. */
  stderr: string;
}

/** The one place where git is run. */
export async function runGit(args: string[], invocation: Invocation): Promise<Outcome> {
  const {
    cwd,
    environment,
    signal,
    isChange,
    timeoutMs,
    input,
    maxBytes = DEFAULT_MAX_BYTES,
  } = invocation;
  signal?.throwIfAborted();
  if (invocation.isVerbose) console.error(`${cwd}: git ${args.join(' ')}`);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, timeoutMs);
  signal?.addEventListener('abort', abort);
  const capture = invocation.capture ?? new Capture(maxBytes, invocation.skipLines);
  let stderr = '';
  let status = null as number | null;
  try {
    await simpleGit({
      baseDir: cwd,
      abort: stop.signal,
      // The environment is the user's and ours. No part of it comes from a caller.
      allowEnvironment: Object.keys(environment),
      allowConfig: Object.keys(environment).flatMap((name) =>
        name.startsWith('GIT_CONFIG_KEY_') ? (environment[name] as string) : [],
      ),
      unsafe: { recommended: true, allowUnsafeFilter: true, allowAbbreviatedOptions: true },
      completion: { onExit: isChange ? LAST_OUTPUT_MS : false },
      // With no input at all, it would leave git's standard input open.
      input: () => input || '\n',
      errors(_, { exitCode }): undefined {
        status = exitCode;
      },
    })
      .env(environment)
      .outputHandler((_, out, error) => {
        // Its own listeners would keep every byte.
        out.removeAllListeners('data').on('data', (chunk: Buffer) => {
          capture.add(chunk);
          if (capture.isCut && !isChange) abort();
        });
        error
          .removeAllListeners('data')
          .setEncoding('utf8')
          .on('data', (text: string) => {
            stderr = (stderr + text).slice(-MESSAGE_LENGTH);
          });
        // It waits a further 50 ms for a command that it has not heard from.
        out.once('end', () => out.emit('data', Buffer.alloc(0)));
      })
      .raw(args);
  } catch (error) {
    const { message } = error as Error;
    const cause = /E2BIG|ENAMETOOLONG/.test(message)
      ? 'its arguments are too long for a command line.'
      : message;
    throw new GitError(`git ${args[0]} could not be run: ${cause}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
  const { bytes, isCut } = capture;
  const outcome = {
    status: isCut && !isChange ? 0 : status,
    bytes,
    text: bytes.toString(),
    isCut,
    stderr,
  };
  if (outcome.status === 0) return outcome;
  signal?.throwIfAborted();
  if (stop.signal.aborted)
    throw new GitError(
      `git ${args[0]} was stopped after ${timeoutMs / 1000} s, the server's --timeout.`,
    );
  if (invocation.mayFail && status !== null) return outcome;
  throw failure(args[0], outcome);
}

/** What git said, made safe to put in a reply. */
export function wordsOf({ text, stderr }: Outcome): string {
  const said = [text.slice(-MESSAGE_LENGTH), stderr].map((part) => part.trim()).filter(Boolean);
  return relayed(said.join('\n'));
}

/** Git takes the tag where a branch has the same name, and says so only in passing. */
export function ambiguityIn({ stderr }: Outcome): string | undefined {
  const [, name] = /refname '(.*)' is ambiguous/.exec(stderr) ?? [];
  return name && `${name} names more than one ref. Write heads/${name} or tags/${name}.`;
}

export function failure(command: string | undefined, outcome: Outcome): GitError {
  const words = wordsOf(outcome);
  if (outcome.status === null) return new GitError(`git ${command} was killed. ${words}`.trim());
  return new GitError(
    words ||
      `git ${command} failed with status ${outcome.status}, and said nothing. A hook may have refused it.`,
  );
}

export async function checkGit(settings: GitSettings): Promise<void> {
  const { text } = await runGit(['version'], {
    ...settings,
    cwd: process.cwd(),
    environment: READING,
    mayFail: true,
  });
  const [version] = /\d+\.\d+/.exec(text) ?? [];
  if (!version)
    throw new GitError(
      `git was not found. Install ${OLDEST_GIT} or later, and put it on the PATH.`,
    );
  if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0) {
    throw new GitError(`git ${version} is too old. Install ${OLDEST_GIT} or later.`);
  }
}
