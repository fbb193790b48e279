import { join } from 'node:path';
import { spawnHttpServer } from '@tenon-mcp/protocol/testing';
import { type Run, requiredScenarios, runSuite } from './suite.ts';

// Stricter than the suite's own verdict: a warning fails, and so does a scenario with no passed check.

const REVISIONS = ['2025-11-25', '2026-07-28'];

function passes(scenario: string, { checks, succeeded }: Run): boolean {
  const own = checks.get(scenario) ?? [];
  const faults = own.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
  for (const { status, id, errorMessage = '' } of faults) {
    console.error(`  ${scenario}: ${status} ${id} ${errorMessage}`);
  }
  const passed = succeeded && faults.length === 0 && own.some(({ status }) => status === 'SUCCESS');
  if (!passed) console.error(`  ${scenario} did not pass.`);
  return passed;
}

function report(subject: string, verdicts: boolean[]): void {
  const passed = verdicts.filter(Boolean).length;
  console.log(`${subject}: ${passed} of ${verdicts.length} required scenarios pass`);
  if (passed === 0 || passed < verdicts.length) process.exitCode = 1;
}

const fixture = join(import.meta.dirname, '..', 'fixture-server', 'main.js');
const { url, child } = await spawnHttpServer(process.execPath, [fixture], {
  env: { ...process.env, MCP_AUTH_TOKEN: '' },
});
try {
  for (const revision of REVISIONS) {
    const run = runSuite(['server', '--url', url, '--requirements', revision]);
    if (!run.succeeded) console.error(run.output);
    report(
      `Server, ${revision}`,
      requiredScenarios(revision).server.map((scenario) => passes(scenario, run)),
    );
  }
} finally {
  child.kill();
}

for (const revision of REVISIONS) {
  const scenarios = requiredScenarios(revision).client.filter((name) => !name.startsWith('auth/'));
  const verdicts = scenarios.map((scenario) => {
    const run = runSuite([
      'client',
      '--command',
      'node fixture-client.js',
      '--scenario',
      scenario,
      '--spec-version',
      revision,
    ]);
    if (!run.succeeded) console.error(run.output);
    return passes(scenario, run);
  });
  report(`Client without OAuth, ${revision}`, verdicts);
}
