export { Approvals } from './chat/approvals.ts';
export { type Answer, type ChatOptions, Conversation } from './chat/conversation.ts';
export { sampleWith } from './chat/sampling.ts';
export { ConfigError, readConfig, type Servers, type ServerTarget } from './config.ts';
export { contextCost, Host, type HostOptions, type HostTool } from './host.ts';
export type { Member } from './member.ts';
export { anthropicModel } from './models/anthropic.ts';
export type { Model, ModelRequest, ModelTurn, Turn } from './models/model.ts';
export { openaiModel } from './models/openai.ts';
