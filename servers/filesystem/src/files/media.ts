import { lookup } from 'mrmime';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';
import { encodingOf } from './encoding.ts';
import { openToRead } from './protected.ts';

/** As base64 this stays under the 10 MiB at which the official clients drop the connection. */
const MAX_WHOLE_BYTES = 7 * 1024 * 1024;
/** Model APIs refuse any other image, and then every later message of that conversation. */
const MODEL_IMAGES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MEDIA = /^(image|audio|video)\//;
const UNKNOWN = 'application/octet-stream';

export interface Content {
  data: string | Buffer;
  mimeType: string;
}

export function blockTypeOf(mimeType: string): 'image' | 'audio' | undefined {
  if (MODEL_IMAGES.includes(mimeType)) return 'image';
  return mimeType.startsWith('audio/') ? 'audio' : undefined;
}

/** The file's bytes. What is named as an image but is text, as an SVG or an error page is, comes as text. */
export async function readMedia(sandbox: Sandbox, real: RealPath): Promise<Content> {
  const { bytes, text } = readWhole(sandbox, real);
  const named = typeByName(real);
  if (text === undefined)
    return { data: bytes, mimeType: (await typeOfBinary(bytes, named)) ?? UNKNOWN };
  if (named?.startsWith('image/')) return asText(text, named);
  return { data: bytes, mimeType: named && !MEDIA.test(named) ? named : UNKNOWN };
}

/** The whole file as text where it is text, and otherwise as bytes. */
export async function readContent(sandbox: Sandbox, real: RealPath): Promise<Content> {
  const { bytes, text } = readWhole(sandbox, real);
  const named = typeByName(real);
  if (text !== undefined) return asText(text, named);
  return { data: bytes, mimeType: (await typeOfBinary(bytes, named)) ?? named ?? UNKNOWN };
}

function readWhole(sandbox: Sandbox, real: RealPath): { bytes: Buffer; text?: string } {
  using file = openToRead(sandbox, real);
  const bytes = file.readWhole(MAX_WHOLE_BYTES, 'If it is text, read_text_file gives it in pages.');
  const encoding = encodingOf(bytes);
  const text = encoding.tryDecode(bytes.subarray(encoding.mark.length));
  const outgrowsBase64 = Buffer.byteLength(JSON.stringify(text ?? '')) > (MAX_WHOLE_BYTES * 4) / 3;
  return { bytes, text: outgrowsBase64 ? undefined : text };
}

/** An extension can mislead: .ts is registered as video. */
function asText(data: string, named = ''): Content {
  return { data, mimeType: /^text\/|[/+](json|xml|yaml|toml)$/.test(named) ? named : 'text/plain' };
}

/** A name never makes an image. It only tells apart what looks alike, such as .docx and .zip. */
async function typeOfBinary(bytes: Buffer, named?: string): Promise<string | undefined> {
  const { filetypemime } = await import('magic-bytes.js');
  const found = filetypemime(bytes).find(Boolean)?.replace('audio/x-', 'audio/');
  return /^(image|audio)\//.test(found ?? '') || named?.startsWith('image/')
    ? found
    : (named ?? found);
}

function typeByName(real: RealPath): string | undefined {
  const known = lookup(/\.(\w+)$/.exec(real)?.[1] ?? '');
  return typeof known === 'string' ? known : undefined;
}
