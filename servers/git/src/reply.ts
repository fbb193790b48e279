import type { Outcome } from './repository/git.ts';

/** A reply is at most 50,000 characters. This leaves room for a heading and for notes. */
export const MAX_REPLY_BYTES = 48_000;

export function withNotes(text: string, ...notes: (string | false | undefined)[]): string {
  const said = notes.filter(Boolean).map((note) => `[${note}]`);
  return said.length > 0 ? `${text.trimEnd()}\n\n${said.join('\n')}` : text;
}

/** A name as it is. Quotes show where one with a line break ends. */
export function shown(name: string): string {
  return /\p{Cc}/u.test(name) ? `"${name}"` : name;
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
  const lines = fitting(entries, room);
  return [
    ...lines,
    ...(lines.length < entries.length ? [`… and ${entries.length - lines.length} more`] : []),
  ].join('\n');
}
