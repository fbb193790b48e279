export { type CommandLine, type Flags, UsageError, wholeNumber } from './flags.ts';
export { type Program, runServer } from './run.ts';
