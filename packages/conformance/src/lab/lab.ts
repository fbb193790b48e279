import { eraOf, MetaKey, type Revision } from '@tenon-mcp/protocol/schema';
import { at, type JsonObject } from '../json.ts';
import type { Sample } from '../samples.ts';
import { StdioLink } from '../wire/stdio.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import { capabilitiesFor } from './answers.ts';
import type { Probe } from './probe.ts';
import { type SendOptions, Session, type Venue } from './session.ts';

const MAX_STALLS = 3;
const PLAIN_METHODS = ['ping', 'server/discover', 'tools/list', 'prompts/list', 'resources/list'];

/** Thrown by a check that cannot reach a verdict, with the reason. */
export class Untested extends Error {}

/** What the labs of all revisions share. */
export interface Setting extends Venue {
  probe: Probe;
  /** How `initialize` was answered, for each revision that has been tried. */
  handshakes: Map<Revision, Call>;
  unknownVersion?: Promise<Call>;
  samples: Sample[];
  callReadOnly: boolean;
  /** How often the server has hung or flooded. */
  stalls: number;
}

/** A server in one revision. It keeps one connection at a time, as servers may lock their files. */
export class Lab {
  readonly setting: Setting;
  readonly revision: Revision;
  readonly isModern: boolean;
  readonly sessions: Session[] = [];
  /** The first `server/discover` or `initialize`. */
  opening: Call | undefined;
  /** Why nothing more is sent, once that is so. */
  closure: string | undefined;
  /** Whether the server wants an OAuth token that the user did not give. */
  isLockedOut = false;
  /** What went wrong in the harness itself. */
  mishap: string | undefined;
  #current: Session | undefined;
  #isReady = false;
  readonly #experiments = new Map<unknown, Promise<unknown>>();

  constructor(setting: Setting, revision: Revision) {
    this.setting = setting;
    this.revision = revision;
    this.isModern = eraOf(revision) === 'modern';
  }

  get calls(): Call[] {
    return this.sessions.flatMap(({ calls }) => calls);
  }

  get heard(): Heard[] {
    return this.sessions.flatMap(({ heard }) => heard);
  }

  /** A method that the server is known to answer, and that changes nothing. */
  get plainMethod(): string {
    const answered = new Set(this.calls.filter(({ result }) => result).map(({ method }) => method));
    const usual = this.isModern ? 'server/discover' : 'ping';
    return PLAIN_METHODS.find((method) => answered.has(method)) ?? usual;
  }

  /** How the server names itself, in either era. */
  get serverInfo(): unknown {
    const result = this.opening?.result;
    return result?.serverInfo ?? at(result, '_meta', MetaKey.serverInfo);
  }

  declares(...path: string[]): boolean {
    return Boolean(at(this.opening?.result, 'capabilities', ...path));
  }

  /** Runs an experiment at most once, however many checks read it. */
  once<Outcome>(experiment: (lab: Lab) => Promise<Outcome>): Promise<Outcome> {
    if (!this.#experiments.has(experiment)) this.#experiments.set(experiment, experiment(this));
    return this.#experiments.get(experiment) as Promise<Outcome>;
  }

  /** A new connection on which nothing has been said. */
  async connect(capabilities?: JsonObject): Promise<Session> {
    await this.close();
    if (this.setting.patience.signal.aborted) this.closure ??= 'The run was out of time.';
    if (this.closure) throw new Untested(this.closure);
    this.#current = new Session(this.setting, this.revision, capabilities);
    this.sessions.push(this.#current);
    return this.#current;
  }

  async open(capabilities?: JsonObject, waitMs?: number): Promise<Call> {
    const call = await (await this.connect(capabilities)).open(waitMs);
    this.opening ??= call;
    this.#isReady = true;
    return call;
  }

  /** A new connection that is used at once, as only the modern era allows. */
  async reconnect(): Promise<void> {
    await this.connect();
    this.#isReady = true;
  }

  /** The open connection, or a new one if that has ended. An `able` client can be asked questions. */
  async session(client: 'bare' | 'able' = 'bare'): Promise<Session> {
    const current = this.#current;
    const isAble = Object.keys(current?.capabilities ?? {}).length > 0;
    const isLive = current?.isUsable && !current.hasExpired && this.#isReady;
    if (isLive && isAble === (client === 'able')) return current;
    if (current?.hasExpired) this.#stalled('The server kept ending its sessions.');
    if (current?.hasOverflowed) this.#stalled('The server kept flooding the harness.');
    const call = await this.open(client === 'able' ? capabilitiesFor(this.revision) : {});
    if (this.isModern ? call.reply : call.result) return this.#current as Session;
    this.closure = `The server could not be reached again: ${call.method} got ${call.outcome}.`;
    await this.close();
    throw new Untested(this.closure);
  }

  async request(method: string, params?: JsonObject, options?: SendOptions): Promise<Call> {
    return this.requestOn(await this.session(), method, params, options);
  }

  async requestOn(
    session: Session,
    method: string,
    params?: JsonObject,
    options?: SendOptions,
  ): Promise<Call> {
    // The first reply of a connection also waits for the process to start.
    const waitMs = session.calls.length === 0 ? this.setting.patience.startMs : undefined;
    const call = await session.request(method, params, { waitMs, ...options });
    const isUnheard = !call.reply && !call.status && session.isUsable;
    if (isUnheard && !(await session.request(this.plainMethod)).reply) {
      this.#stalled('The server kept hanging.');
      if (session.link instanceof StdioLink) session.link.interrupt();
      await this.close();
    }
    if (call.excuse) throw new Untested(call.excuse);
    return call;
  }

  async close(): Promise<void> {
    const current = this.#current;
    this.#current = undefined;
    this.#isReady = false;
    await current?.close();
  }

  #stalled(reason: string): void {
    if (++this.setting.stalls >= MAX_STALLS) this.closure ??= reason;
  }
}
