import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

// The official client puts the filesystem server to work on a scratch copy of our own source.

const server = createRequire(import.meta.url).resolve('@tenon-mcp/server-filesystem/dist/main.cjs');
const project = realpathSync.native(mkdtempSync(join(tmpdir(), 'tenon-demo-')));
const client = new Client({ name: 'demo', version: '1' }, { versionNegotiation: { mode: 'auto' } });

async function show(title: string, name: string, input: Record<string, unknown>): Promise<void> {
  const { content } = await client.callTool({ name, arguments: input });
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
  const reply = text.replaceAll(project + sep, '').trimEnd();
  console.log(`\n# ${title}\n> ${name} ${JSON.stringify(input)}\n${reply}`);
}

try {
  cpSync(join(import.meta.dirname, '..', '..', 'protocol', 'src'), project, { recursive: true });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [server, project] }),
  );
  console.log(`Serving ${project} in revision ${client.getNegotiatedProtocolVersion()}.`);

  const path = 'server/gate.ts';
  const edit = (oldText: string, newText: string): Record<string, unknown> => {
    return { path, edits: [{ oldText, newText }] };
  };
  await show('Find a symbol', 'search_text', { path: '.', pattern: 'MAX_RUNNING' });
  await show('Read a range', 'read_text_file', { path, offset: 1, limit: 4, lineNumbers: true });
  await show('An ambiguous edit is refused', 'edit_file', edit('MAX_RUNNING', 'LIMIT'));
  await show('Edit', 'edit_file', edit('MAX_RUNNING = 128', 'MAX_RUNNING = 256'));
  await show('A move never replaces a file', 'move_file', {
    source: path,
    destination: 'index.ts',
  });
  await show('Move', 'move_file', { source: path, destination: 'limits/gate.ts' });
  await show('Nothing outside can be reached', 'read_text_file', { path: '../.ssh/id_ed25519' });
} finally {
  await client.close();
  rmSync(project, { recursive: true, force: true });
}
