import type * as z from 'zod';
import { EmptyParams, EmptyResult, ListParams } from './common.ts';
import { CompleteParams, CompleteResult } from './completion.ts';
import { DiscoverResult, InitializeParams, InitializeResult } from './lifecycle.ts';
import {
  CancelledParams,
  ListenParams,
  LogParams,
  ProgressParams,
  SetLevelParams,
} from './notifications.ts';
import { GetPromptParams, GetPromptResult, ListPromptsResult } from './prompts.ts';
import {
  ListResourcesResult,
  ListResourceTemplatesResult,
  ReadResourceParams,
  ReadResourceResult,
  ResourceUriParams,
} from './resources.ts';
import type { Era } from './revisions.ts';
import { TASKS, Task, TaskParams, UpdateTaskParams } from './tasks.ts';
import { CallToolParams, CallToolResult, ListToolsResult } from './tools.ts';

export interface MethodInfo {
  params: z.ZodType;
  result: z.ZodType;
  /** Present where only one era has the method. */
  era?: Era;
  /** The server capability without which the method does not exist. */
  capability?: 'tools' | 'prompts' | 'resources' | 'completions' | 'logging';
  /** Its modern result carries cache hints. */
  cached?: true;
  /** Its modern result may be `input_required`. */
  asks?: true;
  /** The param that names what it acts on. HTTP repeats it in a header. */
  subject?: 'name' | 'uri' | 'taskId';
  /** The extension without which, on both sides, the method cannot be used. */
  extension?: string;
}

const list = { params: ListParams, cached: true } as const;
const subscription = {
  params: ResourceUriParams,
  result: EmptyResult,
  capability: 'resources',
  era: 'legacy',
} as const;

const onTask = { era: 'modern', extension: TASKS, subject: 'taskId' } as const;

/** Every request that a client may send. */
export const METHODS = {
  'server/discover': { params: EmptyParams, result: DiscoverResult, era: 'modern', cached: true },
  'subscriptions/listen': { params: ListenParams, result: EmptyResult, era: 'modern' },
  'tasks/get': { ...onTask, params: TaskParams, result: Task },
  'tasks/update': { ...onTask, params: UpdateTaskParams, result: EmptyResult },
  'tasks/cancel': { ...onTask, params: TaskParams, result: EmptyResult },

  initialize: { params: InitializeParams, result: InitializeResult, era: 'legacy' },
  ping: { params: EmptyParams, result: EmptyResult, era: 'legacy' },
  'logging/setLevel': { params: SetLevelParams, result: EmptyResult, era: 'legacy' },
  'resources/subscribe': subscription,
  'resources/unsubscribe': subscription,

  'tools/list': { ...list, result: ListToolsResult, capability: 'tools' },
  'tools/call': {
    params: CallToolParams,
    result: CallToolResult,
    capability: 'tools',
    asks: true,
    subject: 'name',
  },
  'prompts/list': { ...list, result: ListPromptsResult, capability: 'prompts' },
  'prompts/get': {
    params: GetPromptParams,
    result: GetPromptResult,
    capability: 'prompts',
    asks: true,
    subject: 'name',
  },
  'resources/list': { ...list, result: ListResourcesResult, capability: 'resources' },
  'resources/templates/list': {
    ...list,
    result: ListResourceTemplatesResult,
    capability: 'resources',
  },
  'resources/read': {
    params: ReadResourceParams,
    result: ReadResourceResult,
    capability: 'resources',
    cached: true,
    asks: true,
    subject: 'uri',
  },
  'completion/complete': {
    params: CompleteParams,
    result: CompleteResult,
    capability: 'completions',
  },
} as const satisfies Record<string, MethodInfo>;

export type Method = keyof typeof METHODS;
export type Params<M extends Method> = z.infer<(typeof METHODS)[M]['params']>;
export type Result<M extends Method> = z.infer<(typeof METHODS)[M]['result']>;

/** The methods that both eras have. */
export type CoreMethod = {
  [M in Method]: (typeof METHODS)[M] extends { era: Era } ? never : M;
}[Method];

export function methodInfo(method: string, era: Era): MethodInfo | undefined {
  if (!Object.hasOwn(METHODS, method)) return undefined;
  const info: MethodInfo = METHODS[method as Method];
  return (info.era ?? era) === era ? info : undefined;
}

/** The params of every notification. */
export const NOTIFICATIONS = {
  'notifications/cancelled': CancelledParams,
  'notifications/progress': ProgressParams,
  'notifications/message': LogParams,
  'notifications/initialized': EmptyParams,
  'notifications/roots/list_changed': EmptyParams,
  'notifications/tools/list_changed': EmptyParams,
  'notifications/prompts/list_changed': EmptyParams,
  'notifications/resources/list_changed': EmptyParams,
  'notifications/resources/updated': ResourceUriParams,
  'notifications/subscriptions/acknowledged': ListenParams,
} as const satisfies Record<string, z.ZodType>;
