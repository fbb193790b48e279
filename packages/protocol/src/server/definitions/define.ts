import type * as z from 'zod';
import { type PromptDefinition, type PromptOptions, promptDefinition } from './prompt.ts';
import {
  type ResourceDefinition,
  type ResourceOptions,
  resourceDefinition,
  type TemplateInput,
  type TemplateOptions,
  templateDefinition,
} from './resource.ts';
import { type Returned, type ToolDefinition, type ToolOptions, toolDefinition } from './tool.ts';

type NoInput = z.ZodObject<Record<never, never>>;

export type Definition<Shared = unknown> =
  ToolDefinition<Shared> | PromptDefinition<Shared> | ResourceDefinition<Shared>;

export interface Definers<Shared> {
  defineTool<
    Input extends z.ZodObject = NoInput,
    Output extends z.ZodType | undefined = undefined,
    Prepared = z.output<Input>,
    // A parameter of its own keeps literals such as `type: 'image'` from widening to string.
    const Value extends Returned<Output> = Returned<Output>,
  >(options: ToolOptions<Input, Output, Prepared, Shared, Value>): ToolDefinition<Shared>;

  definePrompt<Input extends z.ZodObject = NoInput, Prepared = z.output<Input>>(
    options: PromptOptions<Input, Prepared, Shared>,
  ): PromptDefinition<Shared>;

  defineResource<Prepared = { uri: string }>(
    options: ResourceOptions<Prepared, Shared>,
  ): ResourceDefinition<Shared>;

  defineResourceTemplate<Template extends string, Prepared = TemplateInput<Template>>(
    options: TemplateOptions<Template, Prepared, Shared>,
  ): ResourceDefinition<Shared>;
}

/** The `define` functions for a server whose own `prepare` adds `Shared` to every context. */
export function withContext<Shared>(): Definers<Shared> {
  return {
    defineTool: toolDefinition,
    definePrompt: promptDefinition,
    defineResource: resourceDefinition,
    defineResourceTemplate: templateDefinition,
  };
}

export const { defineTool, definePrompt, defineResource, defineResourceTemplate } =
  withContext<unknown>();
