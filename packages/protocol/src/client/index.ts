export { ErrorCode, ProtocolError } from '../jsonrpc/errors.ts';
export type { Client } from './client.ts';
export { connect, type Target } from './connect.ts';
export type { Introduction, Subscription } from './era.ts';
export { ConnectionError, HttpError, TaskCancelled, TimeoutError } from './errors.ts';
export type { UrlTarget } from './http.ts';
export type { ClientOptions, LogMessage, Progress, RequestOptions } from './options.ts';
export { type CommandTarget, environmentWith } from './process.ts';
