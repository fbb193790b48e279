import { createHash } from 'node:crypto';

const MAX_LENGTH = 64;
const DIGEST_LENGTH = 12;

/**
 * The name that a model sees. Most are `server__tool`. One that model APIs would refuse, or that could
 * be read in two ways, ends in a digest of the pair; so it depends on no other server or tool.
 */
export function qualifiedName(server: string, tool: string): string {
  const plain = `${server}__${tool}`;
  const isClear =
    /^[a-z][a-z\d-]*(_[a-z\d-]+)*$/i.test(server) &&
    /^[\w-]+$/.test(tool) &&
    !/_[\da-f]{12}$/.test(plain);
  if (isClear && plain.length <= MAX_LENGTH) return plain;
  const digest = createHash('sha256')
    .update(JSON.stringify([server, tool]))
    .digest('hex');
  const readable = plain.replace(/[^\w-]/g, '_').replace(/^(?![a-z])/i, 's');
  return `${readable.slice(0, MAX_LENGTH - DIGEST_LENGTH - 1)}_${digest.slice(0, DIGEST_LENGTH)}`;
}
