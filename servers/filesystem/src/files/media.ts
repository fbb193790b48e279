import { lookup } from 'mrmime';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';
import { encodingOf } from './encoding.ts';
import { openFile } from './open.ts';

/** As base64 this stays under the 10 MiB at which the official clients drop the connection. */
const MAX_WHOLE_BYTES = 7 * 1024 * 1024;

/** Where the table of registered types is silent, or says what hosts do not expect. */
const TYPES: Record<string, string> = { flac: 'audio/flac', wav: 'audio/wav' };

export interface Content<Data> {
  data: Data;
  mimeType: string;
}

export function readBytes(sandbox: Sandbox, real: RealPath): Content<Buffer> {
  using file = openFile(sandbox, real);
  const data = file.readWhole(MAX_WHOLE_BYTES, 'If it is text, read_text_file gives it in pages.');
  const extension = /\.(\w+)$/.exec(real)?.[1]?.toLowerCase() ?? '';
  const known = TYPES[extension] ?? lookup(extension);
  return { data, mimeType: typeof known === 'string' ? known : 'application/octet-stream' };
}

/** The whole file as text where it is text, and otherwise as bytes. */
export function readContent(sandbox: Sandbox, real: RealPath): Content<string | Buffer> {
  const { data, mimeType } = readBytes(sandbox, real);
  const encoding = encodingOf(data);
  const text = encoding.tryDecode(data.subarray(encoding.mark.length));
  const outgrowsBase64 = Buffer.byteLength(JSON.stringify(text ?? '')) > (MAX_WHOLE_BYTES * 4) / 3;
  if (text === undefined || outgrowsBase64) return { data, mimeType };
  // An extension can mislead: .ts is registered as video.
  return {
    data: text,
    mimeType: /^text\/|json|xml|yaml|toml/.test(mimeType) ? mimeType : 'text/plain',
  };
}
