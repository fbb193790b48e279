import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

// A handshake server with no library behind it. Its argument says how it takes the probe.

const [, , habit] = process.argv;
const say = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const capabilities = { tools: {} };
const unsupported = (...supported) => ({
  error: { code: -32022, message: 'No.', data: { supported } },
});
const discovered = { result: { supportedVersions: ['2026-07-28'], capabilities } };
let probeId;

const onProbe = {
  error: () => ({ error: { code: -32602, message: 'Not initialized.' } }),
  empty: () => ({ result: {} }),
  silent() {},
  late() {},
  exit: () => process.exit(1),
  older: () => unsupported('2025-06-18'),
  newer: () => unsupported('2099-01-01'),
  banner: () => console.log('Welcome!\r\n[info] ready\n42') ?? onProbe.error(),
};

const tools = {
  env: () => text(JSON.stringify(process.env)),
  huge: () => text('x'.repeat(100_000)),
  wrong: () => ({ content: 'text' }),
  misfit: () => ({ ...text(''), structuredContent: { n: 'one' } }),
  slow: () => ({ ...text(''), structuredContent: { n: `${'a'.repeat(60)}!` } }),
  dated: () => tools.misfit(),
  crash() {
    console.error('\x1b[31mOut of cheese');
    process.exit(3);
  },
  cling() {
    const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);";
    process.on('SIGTERM', () => {});
    return text([process.pid, spawn(process.execPath, ['-e', stubborn], { stdio: 'inherit' }).pid]);
  },
};

const outputSchema = { type: 'object', properties: { n: { type: 'number' } } };
const listed = (name, schema) => ({ name, inputSchema: { type: 'object' }, outputSchema: schema });
const listing = [
  listed('misfit', outputSchema),
  listed('slow', { properties: { n: { pattern: '^(a+)+$' } } }),
  listed('dated', { properties: { n: { format: 'date-time' } } }),
  { name: 'broken', inputSchema: null },
];
let refusals = 0;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === 'server/discover') {
    probeId = id;
    const reply = onProbe[habit]();
    if (reply) say({ id, ...reply });
  } else if (method === 'initialize' && habit === 'late') {
    say({ id: probeId, ...discovered });
    say({ id, error: { code: -32601, message: 'Modern only.' } });
  } else if (method === 'initialize') {
    const { protocolVersion } = params;
    say({
      id,
      result: { protocolVersion, capabilities, serverInfo: { name: 'odd', version: '1' } },
    });
  } else if (method === 'tools/list') {
    const nextCursor = habit === 'empty' || params.cursor === undefined ? '' : undefined;
    say({ id, result: { tools: params.cursor === '' ? listing : [], nextCursor } });
  } else if (params?.name === 'refuse') {
    say({ id, error: { code: -32020, message: `Refusal ${++refusals}` } });
  } else if (params?.name === 'nan') {
    console.log(`{"jsonrpc":"2.0","id":${id},"result":{"n":NaN}}`);
  } else if (method === 'tools/call') {
    say({ id, result: tools[params.name]() });
  }
}
