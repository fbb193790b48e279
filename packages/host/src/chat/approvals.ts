import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { ConfigError, type ServerTarget } from '../config.ts';
import type { HostTool } from '../host.ts';
import { isObject } from '../json.ts';

const Stored = z.looseObject({
  version: z.literal(1),
  tools: z.array(
    z.looseObject({ server: z.string(), tool: z.string(), source: z.string(), digest: z.string() }),
  ),
});
type Stored = z.infer<typeof Stored>;
type Entry = Stored['tools'][number];

export function defaultApprovalsPath(): string {
  const { XDG_CONFIG_HOME, APPDATA } = process.env;
  return join(XDG_CONFIG_HOME || APPDATA || join(homedir(), '.config'), 'tenon', 'approvals.json');
}

/** The order of an object's members is no change. */
function digestOf(value: unknown): string {
  const json = JSON.stringify(value, (_, member: unknown) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
  return createHash('sha256').update(json).digest('hex');
}

/** `source` keeps another server from inheriting a yes by taking the same name. */
function entryFor({ member: { name, target }, definition }: HostTool): Entry {
  const source = target instanceof Error ? null : sourceOf(target);
  return {
    server: name,
    tool: definition.name,
    source: digestOf(source),
    digest: digestOf(definition),
  };
}

function sourceOf(target: ServerTarget): unknown {
  if ('url' in target) return [String(target.url), target.headers];
  // What it merely inherits differs from one shell to the next.
  const env = Object.entries(target.env ?? {}).filter(
    ([name, value]) => value !== undefined && value !== process.env[name],
  );
  return [target.command, target.args, resolve(target.cwd ?? '.'), Object.fromEntries(env)];
}

function isSameTool(a: Entry, b: Entry): boolean {
  return a.server === b.server && a.tool === b.tool && a.source === b.source;
}

/** The tools that the user always allows, each as it was defined when they said so. */
export class Approvals {
  readonly #path: string;
  readonly #patterns: string[];
  readonly #ofThisRun: Entry[] = [];

  /** `patterns` allow `server/tool` or `server/*` for this run. */
  constructor(path: string, patterns: string[] = []) {
    this.#path = path;
    this.#patterns = patterns;
    this.#read();
  }

  standingOf(tool: HostTool): 'allowed' | 'changed' | 'new' {
    const now = entryFor(tool);
    const known = [...this.#read().tools, ...this.#ofThisRun].filter((entry) =>
      isSameTool(entry, now),
    );
    if (known.length > 0)
      return known.some(({ digest }) => digest === now.digest) ? 'allowed' : 'changed';
    if (
      !this.#patterns.some((pattern) =>
        [`${now.server}/*`, `${now.server}/${now.tool}`].includes(pattern),
      )
    )
      return 'new';
    this.#ofThisRun.push(now);
    return 'allowed';
  }

  remember(tool: HostTool): void {
    const now = entryFor(tool);
    const stored = this.#read();
    const tools = [...stored.tools.filter((entry) => !isSameTool(entry, now)), now];
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(this.#path, `${JSON.stringify({ ...stored, tools }, null, 2)}\n`, {
      mode: 0o600,
    });
  }

  /** Read each time, since another chat may have added to it. */
  #read(): Stored {
    if (!existsSync(this.#path)) return { version: 1, tools: [] };
    try {
      return Stored.parse(JSON.parse(new TextDecoder().decode(readFileSync(this.#path))));
    } catch {
      throw new ConfigError(
        `${this.#path} is not a file of approvals in version 1. Mend it, move it away, or use a newer Tenon.`,
      );
    }
  }
}
