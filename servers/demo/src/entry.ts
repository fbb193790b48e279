#!/usr/bin/env node
import { isMainThread } from 'node:worker_threads';

// The bundle is a single file, so the threads that compute start from it too.
void (isMainThread ? import('./main.ts') : import('./pi/worker.ts'));
