import type { ElicitParams, ElicitResult } from '../schema/elicitation.ts';
import type { ClientCapabilities, Implementation } from '../schema/lifecycle.ts';
import type { LogLevel } from '../schema/notifications.ts';
import type { Root } from '../schema/questions.ts';
import type { Revision } from '../schema/revisions.ts';
import type { SamplingParams, SamplingResult } from '../schema/sampling.ts';

/** `signal` aborts when the answer is no longer wanted. */
type Handler<Asked, Answer> = (asked: Asked, signal: AbortSignal) => Answer | Promise<Answer>;

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

export interface LogMessage {
  level: LogLevel;
  logger?: string;
  data: unknown;
}

export interface ClientOptions {
  /** How the client names itself. */
  info?: Implementation;
  /** Speak only this revision. The default is the newest that the server has. */
  revision?: Revision;
  /** Giving a handler declares its capability. Fields left out of a form take their defaults. */
  elicit?: Handler<ElicitParams, ElicitResult>;
  sample?: Handler<SamplingParams, SamplingResult>;
  roots?: () => Root[] | Promise<Root[]>;
  /** What the handlers can do beyond the basics, such as `{ elicitation: { form: {}, url: {} } }`. */
  capabilities?: ClientCapabilities;
  /** Whether a server may run a call as a task, which `callTool` then polls. The default is yes. */
  tasks?: boolean;
  onLog?: (message: LogMessage) => void;
  /** The least severe message for `onLog`. The default is `info`. */
  logLevel?: LogLevel;
  /** Hears of what the client passed over, such as a banner. The default prints to stderr. */
  onWarning?: (message: string) => void;
  /** Sees every message as it passes. */
  onMessage?: (direction: 'sent' | 'received', message: unknown) => void;
  /** The default for each request. Without it, 60 s. */
  timeoutMs?: number;
  /** How long to wait for `server/discover` before trying the handshake. The default is 5 s. */
  probeTimeoutMs?: number;
  /** The largest message to accept. The default is 16 MiB. */
  maxMessageBytes?: number;
  /** Gives up connecting. */
  signal?: AbortSignal;
}

export interface RequestOptions {
  /** Cancels the request. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Told the id if the call becomes a task. Keep it, and `resumeTask` can get the result later. */
  onTask?: (taskId: string) => void;
  /** How long the server may be silent. Progress starts it afresh, and our own answering is free. */
  timeoutMs?: number;
  /** How long it may take despite progress. The default is an hour, or `timeoutMs` if that is more. */
  maxTimeMs?: number;
}
