export { rootsOf } from './ask.ts';
export {
  Directories,
  type Directory,
  describeScope,
  realPathOf,
  type Scope,
} from './directories.ts';
export { denied, FileError, hasCode } from './errors.ts';
export { Paths, paths } from './paths.ts';
export { lstatIfPresent, spellingIn } from './spelling.ts';
