export type Child = Node | string | false | undefined;

/** An element. Strings become text, so nothing that a server says can become markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return parent;
}

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

export const quiet = (text: string): HTMLElement => h('p', { className: 'quiet' }, text);
export const problem = (text: string): HTMLElement =>
  h('p', { className: 'bad', role: 'alert' }, text);

export function folded(summary: string, value: unknown): HTMLElement {
  return h(
    'details',
    {},
    h('summary', { className: 'quiet' }, summary),
    h('pre', {}, JSON.stringify(value, null, 2)),
  );
}
