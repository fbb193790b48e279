/** A failure whose message tells a model or a person what to do about it. */
export class QueryError extends Error {}

export function noDataVersion(): QueryError {
  return new QueryError(
    'data_version is not allowed: it can be compared only on one connection, and calls share none.',
  );
}

/** The start of a long text, on one line, for a message. */
export function excerpt(text: string, length = 80): string {
  const line = text.slice(0, length * 2).replace(/\s+/g, ' ');
  return line.length > length || text.length > length * 2
    ? `${line.slice(0, length).toWellFormed()}…`
    : line;
}

/** A name, for a message. */
export function shown(name: string): string {
  return JSON.stringify(excerpt(name));
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}
