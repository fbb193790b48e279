import { badInputChecks } from './bad-input.ts';
import type { Check } from './check.ts';
import { completionChecks } from './completion.ts';
import { hostChecks, orphanCheck } from './hosts.ts';
import { httpChecks } from './http.ts';
import { httpSessionChecks } from './http-sessions.ts';
import { httpStatelessChecks } from './http-stateless.ts';
import { lifecycleChecks, negotiationChecks } from './lifecycle.ts';
import { pagingChecks } from './lists.ts';
import { loggingChecks } from './logging.ts';
import { messageChecks } from './messages.ts';
import { oauthChecks } from './oauth.ts';
import { poisoningChecks } from './poisoning.ts';
import { progressChecks } from './progress.ts';
import { promptChecks } from './prompts.ts';
import { questionChecks } from './questions.ts';
import { resourceChecks } from './resources.ts';
import { roundChecks } from './rounds.ts';
import { shapeChecks } from './shapes.ts';
import { statelessChecks } from './stateless.ts';
import { exitCheck, stdioChecks } from './stdio.ts';
import { subscriptionChecks } from './subscriptions.ts';
import { taskChecks } from './tasks.ts';
import { toolCallChecks } from './tool-calls.ts';
import { toolChecks } from './tools.ts';

/** In the order in which they probe: those that can share a process are together, the rough ones late. */
export const CHECKS: readonly Check[] = [
  ...toolCallChecks,
  ...roundChecks,
  ...taskChecks,
  ...progressChecks,
  ...loggingChecks,
  ...questionChecks,
  ...lifecycleChecks,
  ...toolChecks,
  ...resourceChecks,
  ...promptChecks,
  ...completionChecks,
  ...pagingChecks,
  ...subscriptionChecks,
  ...statelessChecks,
  ...shapeChecks,
  ...hostChecks,
  ...poisoningChecks,
  ...httpChecks,
  ...httpStatelessChecks,
  ...httpSessionChecks,
  ...oauthChecks,
  ...messageChecks,
  ...badInputChecks,
  ...stdioChecks,
  exitCheck,
  orphanCheck,
  ...negotiationChecks,
];
