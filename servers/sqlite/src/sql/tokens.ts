export interface Token {
  kind: 'word' | 'quoted' | 'parameter' | 'symbol';
  text: string;
  start: number;
}

/** SQLite's own rules: a name may hold any character past ASCII, and a byte order mark is a space. */
const TOKEN =
  /([ \t\n\f\r\uFEFF]+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$))|('[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?)|(\?\d*|[:@$#][\w$\x80-\uFFFF]+)|([\w\x80-\uFFFF][\w$\x80-\uFFFF]*)|[\s\S]/y;

/** The tokens of a text, without its spaces and comments. */
export function* tokensOf(sql: string): Generator<Token> {
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(sql); match; match = pattern.exec(sql)) {
    const [first, space, quoted, parameter, word] = match;
    if (space) continue;
    // A doubled quote stands for one, and the token goes on.
    while (quoted && first[0] !== '[' && sql[pattern.lastIndex] === first[0]) pattern.exec(sql);
    const kind = quoted ? 'quoted' : parameter ? 'parameter' : word ? 'word' : 'symbol';
    yield { kind, text: sql.slice(match.index, pattern.lastIndex), start: match.index };
  }
}

/** SQLite folds the case of ASCII letters alone. */
export function fold(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** A word in lower case, or a symbol. What is in quotes is never a keyword. */
export function keywordOf(token: Token | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? fold(token.text) : '';
}

export function nameOf({ kind, text }: Token): string {
  if (kind !== 'quoted') return text;
  const quote = text.charAt(0);
  return quote === '[' ? text.slice(1, -1) : text.slice(1, -1).replaceAll(quote + quote, quote);
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
