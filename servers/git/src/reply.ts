import type { Outcome } from './process/git.ts';

/** A reply is at most 50,000 characters. This leaves room for a heading and for notes. */
export const MAX_REPLY_BYTES = 48_000;
const NOTE_LENGTH = 800;

/** What could end a line or rewrite it, apart from LF and CRLF themselves. */
const CONTROLS = /(?!\r?\n|\t)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** The text stays as it is, so that pages join. An empty line comes before the notes. */
export function withNotes(text: string, ...notes: (string | false | undefined)[]): string {
  const said = notes.filter(Boolean).map((note) => `\n[${note}]`);
  return said.length === 0 || text.endsWith('\n')
    ? text + said.join('')
    : `${text}\n${said.join('')}`;
}

/** For lines that hold names, and no file's content. */
export function escaped(lines: string): string {
  return lines.replace(CONTROLS, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** For a sentence that may hold names. */
export function oneLine(text: string): string {
  return escaped(text).replaceAll('\r', '\\r').replaceAll('\n', '\\n');
}

/** A name as it is, or as a JSON string if it could pass for something else. */
export function shown(name: string): string {
  const isPlain = !/^"|[\n\t]| -> /.test(name) && escaped(name) === name;
  return isPlain ? name : escaped(JSON.stringify(name));
}

/** Drops the user, password and query of each URL. Any of them can be a token. */
export function withoutSecrets(text: string): string {
  return text.replace(/(?<=:\/\/)\S+/g, (rest) =>
    rest.slice(rest.lastIndexOf('@') + 1).replace(/\?[^'"]+/, ''),
  );
}

/** Git prints names raw in its messages, so their later lines are indented and cannot pass for ours. */
export function relayed(words: string): string {
  return escaped(withoutSecrets(words.toWellFormed())).replace(/\n(?=.)/g, '\n    ');
}

export interface Page {
  text: string;
  /** How to go on, if it was cut. */
  note: string | false;
}

/** The whole lines of an output that began `offset` lines in. */
export function pageOf({ text, isCut }: Outcome, offset: number): Page {
  if (!isCut) return { text, note: false };
  const whole = text.slice(0, text.lastIndexOf('\n') + 1);
  if (!whole) return { text, note: `This one line was cut. Go on with offset ${offset + 1}.` };
  return { text: whole, note: `Cut. Go on with offset ${offset + whole.split('\n').length - 1}.` };
}

/** As many whole entries as fit. */
export function fitting(entries: string[], room = MAX_REPLY_BYTES): string[] {
  let length = 0;
  return entries.filter((entry) => {
    length += entry.length + 1;
    return length <= room;
  });
}

/** The entries that fit, a line each, and how many did not. */
export function listed(entries: string[], room?: number): string {
  const lines = fitting(entries.map(escaped), room);
  return [
    ...lines,
    ...(lines.length < entries.length ? [`… and ${entries.length - lines.length} more`] : []),
  ].join('\n');
}

/** A few names on one line, for a note. */
export function brieflyListed(names: string[]): string {
  return listed(names.map(shown), NOTE_LENGTH).replaceAll('\n', ', ');
}
