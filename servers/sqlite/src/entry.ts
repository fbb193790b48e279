#!/usr/bin/env node
import { ENGINE_FLAG, WATCHDOG_FLAG } from './engine/jobs.ts';

// The bundle is a single file, so the processes that run queries, and their watchdogs, start from it too.
if (process.argv[2] === ENGINE_FLAG) void import('./engine/child.ts');
else if (process.argv[2] === WATCHDOG_FLAG) void import('./engine/watchdog.ts');
else void import('./main.ts');
