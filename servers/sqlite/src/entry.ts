#!/usr/bin/env node
import { ENGINE_FLAG } from './engine/jobs.ts';

// The bundle is a single file, so the processes that run queries start from it too.
void (process.argv[2] === ENGINE_FLAG ? import('./engine/child.ts') : import('./main.ts'));
