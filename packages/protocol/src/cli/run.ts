import { MAX_MESSAGE_BYTES } from '../jsonrpc/codec.ts';
import type { Server } from '../server/server.ts';
import { divertStdout, serveStdio } from '../stdio/serve.ts';
import {
  type CommandLine,
  describeFlags,
  type Flags,
  parseCommandLine,
  UsageError,
  wholeNumber,
} from './flags.ts';

const SHARED_FLAGS = {
  'max-message-bytes': {
    type: 'string',
    value: 'n',
    description: 'Refuse larger messages (default: 16 MiB)',
  },
  help: { type: 'boolean', short: 'h', description: 'Show this help' },
  version: { type: 'boolean', description: 'Show the version' },
} as const satisfies Flags;

export interface Program<Declared extends Flags, Shared> {
  /** The name of the command. */
  name: string;
  version: string;
  description: string;
  /** How the help shows the operands, such as `[directory...]`. Without it, none are taken. */
  operands?: string;
  flags?: Declared;
  create(commandLine: CommandLine<Declared>): Server<Shared> | Promise<Server<Shared>>;
}

/** The whole of a server's `main`: reads the command line, then serves. */
export function runServer<const Declared extends Flags, Shared>(
  program: Program<Declared, Shared>,
): void {
  start(program).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    console.error(`${program.name}: ${error.message}\nSee "${program.name} --help".`);
    process.exitCode = 2;
  });
}

async function start<Declared extends Flags, Shared>(
  program: Program<Declared, Shared>,
): Promise<void> {
  const { name, version, description, operands } = program;
  const declared = { ...program.flags, ...SHARED_FLAGS };
  const commandLine = parseCommandLine<typeof SHARED_FLAGS>(declared, operands !== undefined);
  const { flags } = commandLine;
  if (flags.help) {
    const usage = `Usage: ${name} [options]${operands ? ` ${operands}` : ''}`;
    console.log(`${usage}\n\n${description}\n\nOptions:\n${describeFlags(declared)}`);
  } else if (flags.version) {
    console.log(version);
  } else {
    const limit = flags['max-message-bytes'] ?? String(MAX_MESSAGE_BYTES);
    const maxMessageBytes = wholeNumber('max-message-bytes', limit, 1024, 256 * 1024 * 1024);
    const restoreStdout = divertStdout();
    const server = await program.create(commandLine as CommandLine<Declared>);
    restoreStdout();
    serveStdio(server, { maxMessageBytes });
  }
}
