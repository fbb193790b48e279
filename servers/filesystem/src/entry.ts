#!/usr/bin/env node
import { isMainThread } from 'node:worker_threads';

// The bundle is a single file, so the threads that search start from it too.
void (isMainThread ? import('./main.ts') : import('./search/worker.ts'));
