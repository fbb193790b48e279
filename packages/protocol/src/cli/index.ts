export {
  type CommandLine,
  describeFlags,
  type Flags,
  type FlagValues,
  parseCommandLine,
  UsageError,
  wholeNumber,
} from './flags.ts';
export { type Program, runServer } from './run.ts';
