import type { Catalog } from '../src/inspector/api.ts';
import type { Action } from '../src/inspector/inspector.ts';
import { perform } from './api.ts';
import { type Child, fill, folded, h, problem, quiet } from './dom.ts';
import { button, formFor, submitButton, type Values } from './form.ts';
import { showCall, showPrompt, showRead } from './results.ts';

export interface Item {
  group: string;
  name: string;
  view(): Child[];
}

/** A form that sends a request, with the place for its result. */
export function runner<Result>(
  verb: string,
  schema: object,
  actionOf: (values: Values) => Action,
  show: (result: Result) => Child[],
): Child[] {
  const output = h('section', { ariaLive: 'polite', ariaLabel: 'Result' });
  let running: AbortController | undefined;
  const run = async (values: Values): Promise<void> => {
    if (running) return;
    running = new AbortController();
    const { signal } = running;
    const started = performance.now();
    fill(
      output,
      quiet('Waiting…'),
      button('Cancel', () => running?.abort()),
    );
    try {
      const result = await perform<Result>(actionOf(values), signal);
      fill(
        output,
        h('h2', {}, `Result in ${Math.round(performance.now() - started)} ms`),
        ...show(result),
      );
    } catch (error) {
      fill(output, signal.aborted ? quiet('Cancelled.') : problem((error as Error).message));
    }
    running = undefined;
  };
  return [formFor({ ...schema }, run, submitButton(verb)), output];
}

function textSchema(names: { name: string; description?: string; required?: boolean }[]): object {
  const properties = Object.fromEntries(
    names.map(({ name, description }) => [name, { type: 'string', description }]),
  );
  return { properties, required: names.filter(({ required }) => required).map(({ name }) => name) };
}

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;
const namesIn = (list: string): string[] =>
  list.split(',').map((name) => name.replace(/\*$|:\d+$/, ''));

/** RFC 6570, for values that are text. */
function expand(template: string, values: Values): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const encode = operator === '+' || operator === '#' ? encodeURI : encodeURIComponent;
    const isNamed = /[;?&]/.test(operator);
    const parts = namesIn(list)
      .filter((name) => values[name] !== undefined)
      .map((name) => `${isNamed ? `${name}=` : ''}${encode(String(values[name]))}`);
    const separator = operator === '?' ? '&' : /[./;&]/.test(operator) ? operator : ',';
    return parts.length > 0 ? operator.replace('+', '') + parts.join(separator) : '';
  });
}

export function itemsOf(server: string, { tools, resources, templates, prompts }: Catalog): Item[] {
  const item = (
    group: string,
    defined: { name: string; description?: string },
    fact: string,
    controls: () => Child[],
  ): Item => ({
    group,
    name: defined.name,
    view: (): Child[] => [
      h('h3', {}, defined.name),
      quiet(fact),
      h('p', {}, defined.description),
      folded('Definition', defined),
      ...controls(),
    ],
  });
  return [
    ...tools.map(({ tokens, ...tool }) =>
      item('Tools', tool, `About ${tokens} tokens of context`, () =>
        runner(
          'Call',
          tool.inputSchema,
          (input) => ({ action: 'call', server, name: tool.name, input }),
          showCall,
        ),
      ),
    ),
    ...resources.map((resource) =>
      item('Resources', resource, resource.uri, () =>
        runner('Read', {}, () => ({ action: 'read', server, uri: resource.uri }), showRead),
      ),
    ),
    ...templates.map((template) =>
      item('Templates', template, template.uriTemplate, () => {
        const variables = [...template.uriTemplate.matchAll(EXPRESSION)].flatMap(
          ([, operator = '', list = '']) =>
            namesIn(list).map((name) => ({ name, required: !/[?&]/.test(operator) })),
        );
        return runner(
          'Read',
          textSchema(variables),
          (values) => ({ action: 'read', server, uri: expand(template.uriTemplate, values) }),
          showRead,
        );
      }),
    ),
    ...prompts.map((prompt) =>
      item('Prompts', prompt, 'A prompt', () =>
        runner(
          'Get',
          textSchema(prompt.arguments ?? []),
          (input) => ({
            action: 'prompt',
            server,
            name: prompt.name,
            input: input as Record<string, string>,
          }),
          showPrompt,
        ),
      ),
    ),
  ];
}
