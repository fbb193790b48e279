import * as z from 'zod';
import { Id, optionalBoolean, optionalString, requestParams, withMeta } from './common.ts';

/** From least to most severe. */
export const LogLevel = z.enum([
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
]);
export type LogLevel = z.infer<typeof LogLevel>;

export const SetLevelParams = z.object({ ...requestParams, level: LogLevel });

export const LogParams = z.object({
  ...withMeta,
  level: LogLevel,
  logger: optionalString,
  data: z.unknown(),
});

export const ProgressParams = z.object({
  ...withMeta,
  progressToken: Id,
  progress: z.number(),
  total: z.number().optional(),
  message: optionalString,
});

export const CancelledParams = z.object({ ...withMeta, requestId: Id, reason: optionalString });

export const SubscriptionFilter = z.object({
  toolsListChanged: optionalBoolean,
  promptsListChanged: optionalBoolean,
  resourcesListChanged: optionalBoolean,
  resourceSubscriptions: z.array(z.string()).optional(),
});
export type SubscriptionFilter = z.infer<typeof SubscriptionFilter>;

export const ListenParams = z.object({ ...requestParams, notifications: SubscriptionFilter });

export const LISTS = ['tools', 'prompts', 'resources'] as const;
/** What a subscriber hears of: a list, or a resource. */
export type Change = { list: (typeof LISTS)[number] } | { uri: string };

/** These only inform, so they are what goes when a client falls far behind. */
export function isExpendable({ method }: { method: string }): boolean {
  return method === 'notifications/progress' || method === 'notifications/message';
}
