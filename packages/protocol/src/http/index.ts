export type { HttpOptions } from './handler.ts';
export { type Listening, type ListenOptions, listenHttp } from './listen.ts';
export { createHttpHandler, type Mountable } from './mount.ts';
export type { OAuthOptions } from './resource-server.ts';
export type { Authenticate } from './token.ts';
