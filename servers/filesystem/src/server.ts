import { createServer, type Server } from '@tenon-mcp/protocol';
import { Directories, rootsOf } from '@tenon-mcp/protocol/roots';
import manifest from '../package.json' with { type: 'json' };
import type { FileContext } from './define.ts';
import { fileResources } from './resources.ts';
import { explain } from './sandbox/errors.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { getFileInfo, listAllowedDirectories } from './tools/info.ts';
import { listDirectory, listDirectoryWithSizes } from './tools/list.ts';
import { copyFile, createDirectory, deletePath, moveFile } from './tools/organise.ts';
import { readFile, readMediaFile, readMultipleFiles, readTextFile } from './tools/read.ts';
import { directoryTree, searchFiles, searchText } from './tools/search.ts';
import { editFile, writeFile } from './tools/write.ts';

export interface FilesystemOptions {
  directories: string[];
  readOnly?: boolean;
  allowDelete?: boolean;
  allowGitWrites?: boolean;
  deny?: string[];
  unprotect?: string[];
  ignoreRoots?: boolean;
}

const reading = [
  readTextFile,
  readFile,
  readMediaFile,
  readMultipleFiles,
  listDirectory,
  listDirectoryWithSizes,
  directoryTree,
  searchFiles,
  searchText,
  getFileInfo,
  listAllowedDirectories,
];
const writing = [writeFile, editFile, createDirectory, moveFile, copyFile];

export function createFilesystemServer(options: FilesystemOptions): Server<FileContext> {
  const { readOnly, allowDelete, ignoreRoots } = options;
  const { allowGitWrites = false, deny = [], unprotect = [] } = options;
  const directories = new Directories(options.directories);
  for (const path of directories.scope([]).missing) {
    console.error(`${path} does not exist. It will be allowed once it does.`);
  }
  return createServer({
    name: 'tenon-filesystem',
    title: 'Filesystem',
    version: manifest.version,
    tools: readOnly ? reading : [...reading, ...writing, ...(allowDelete ? [deletePath] : [])],
    resources: [fileResources()],
    explainError: explain,
    async prepare({ ask }): Promise<FileContext> {
      const roots = ignoreRoots ? [] : await rootsOf(ask);
      return {
        sandbox: new Sandbox({ deny, unprotect, allowGitWrites, ...directories.scope(roots) }),
      };
    },
  });
}
