/** A reply is at most 50,000 characters. This leaves room for the note that it was cut. */
export const MAX_REPLY_CHARS = 49_000;

/** Gathers lines until the reply is full. */
export class BoundedLines {
  readonly lines: string[] = [];
  isFull = false;
  #room = MAX_REPLY_CHARS;

  /** Whether the line was taken. */
  add(line: string): boolean {
    this.#room -= line.length + 1;
    this.isFull = this.#room < 0;
    if (!this.isFull) this.lines.push(line);
    return !this.isFull;
  }
}

export function withNotes(text: string, ...notes: (string | false | undefined)[]): string {
  const said = notes.filter(Boolean).map((note) => `[${note}]`);
  return said.length > 0 ? `${text}\n\n${said.join('\n')}` : text;
}

/** A name with a line break in it could pass for several entries, so it is shown quoted. */
export function shown(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

/** At most `length` characters from the start, never ending in half of one. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

export function formatSize(bytes: number): string {
  const units = ['B', 'KB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(2)} ${units[power]}`;
}

/** As in "5,000 lines". */
export function counted(count: number, noun: string): string {
  return `${withCommas(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** toLocaleString() would load ICU's data for this. */
export function withCommas(count: number): string {
  return String(count).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}
