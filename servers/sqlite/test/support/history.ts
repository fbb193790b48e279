// Each test, and every server that it starts, gets a history of its own, and never the user's.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach } from 'vitest';

const top = mkdtempSync(join(tmpdir(), 'tenon-sqlite-history-'));
let tests = 0;

process.env.TENON_HISTORY_DIR = join(top, 'shared');
beforeEach(() => {
  process.env.TENON_HISTORY_DIR = join(top, String(tests++));
});
afterAll(() => rmSync(top, { recursive: true, force: true, maxRetries: 5 }));
