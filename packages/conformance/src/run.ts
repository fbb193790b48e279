import type { Revision } from '@tenon-mcp/protocol/schema';
import { type Expectation, parseBaseline } from './baseline.ts';
import type { Check } from './checks/check.ts';
import { at, clip } from './json.ts';
import { type Lab, type Setting, Untested } from './lab/lab.ts';
import { runSamples, runSamplesBare } from './lab/sample-calls.ts';
import { subscribe } from './lab/subscriptions.ts';
import {
  askUnknownMethod,
  complete,
  getPrompts,
  getUnknownPrompt,
  readMissingResource,
  readResources,
  servedLists,
} from './lab/survey.ts';
import { openLabs, reach } from './reach.ts';
import { redact } from './report/redact.ts';
import { isFinding, type Report, type Result, VERDICTS } from './report/report.ts';
import { parseSamples, type SampleInput } from './samples.ts';
import { selectChecks, selectRevisions } from './selection.ts';
import { reachVerdict } from './verdict.ts';
import type { Target } from './wire/link.ts';
import { Patience } from './wire/patience.ts';

export const DEFAULT_TIMEOUT_MS = 10_000;
export const DEFAULT_MAX_TIME_MS = 300_000;

export interface RunOptions {
  /** The calls of tools that the harness may make. */
  samples?: SampleInput[];
  /** Also call each tool that is marked read-only, with arguments guessed from its schema. */
  callReadOnly?: boolean;
  /** Ids or groups. The default is all. */
  checks?: string[];
  skip?: string[];
  revisions?: string[];
  /** The lines of a baseline. */
  baseline?: string[];
  /** For one reply. A process gets twice this to start. */
  timeoutMs?: number;
  /** For the whole run. */
  maxTimeMs?: number;
  onProgress?(progress: { revision: Revision; step: string; done: number; total: number }): void;
}

/** Ordinary use of the server, which gives the checks that only read the record something to read. */
const SURVEY = [
  servedLists,
  readResources,
  getPrompts,
  complete,
  subscribe,
  readMissingResource,
  getUnknownPrompt,
  askUnknownMethod,
  runSamples,
  runSamplesBare,
];

/** Tests a server. It throws a `NoAnswerError` if there is nothing to judge. */
export async function runConformance(target: Target, options: RunOptions = {}): Promise<Report> {
  const started = performance.now();
  const checks = selectChecks(options.checks, options.skip);
  const revisions = selectRevisions(options.revisions);
  const samples = parseSamples(options.samples ?? []);
  const expectations = parseBaseline(options.baseline ?? []);
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxTimeMs = DEFAULT_MAX_TIME_MS } = options;
  const patience = new Patience(timeoutMs, AbortSignal.timeout(maxTimeMs));
  const setting: Setting = {
    ...(await reach(target, patience)),
    handshakes: new Map(),
    samples,
    callReadOnly: options.callReadOnly ?? false,
    stalls: 0,
  };

  const labs: Lab[] = [];
  const results: Result[] = [];
  for await (const lab of openLabs(setting, revisions)) {
    labs.push(lab);
    results.push(...(await probeAll(lab, checks, options.onProgress)));
  }
  for (const lab of labs) {
    for (const check of checksOf(lab, checks)) {
      if ('judge' in check) results.push(await reachVerdict(check, lab));
    }
  }
  const stopped = labs
    .map((lab) => lab.mishap ?? (lab.isLockedOut ? undefined : lab.closure))
    .find(Boolean);
  const incomplete = patience.signal.aborted ? 'The run was out of time.' : stopped;
  return redact(target, {
    server: identify(labs),
    transport: setting.transport,
    revisions: labs.map(({ revision }) => revision),
    durationMs: Math.round(performance.now() - started),
    incomplete,
    ...tally(results, expectations),
  });
}

function checksOf({ revision }: Lab, checks: Check[]): Check[] {
  return checks.filter(({ revisions }) => revisions?.includes(revision) ?? true);
}

async function probeAll(
  lab: Lab,
  checks: Check[],
  onProgress: RunOptions['onProgress'],
): Promise<Result[]> {
  const probes = checksOf(lab, checks).filter((check) => 'probe' in check);
  const results: Result[] = [];
  const announce = (step: string): void =>
    onProgress?.({ revision: lab.revision, step, done: results.length, total: probes.length });
  const attempt = (step: (lab: Lab) => Promise<unknown>): Promise<unknown> =>
    lab.once(step).catch((error: Error) => {
      if (!(error instanceof Untested))
        lab.mishap ??= `The harness could not survey the server: ${error.message}.`;
    });
  try {
    announce('survey');
    for (const step of SURVEY) await attempt(step);
    for (const check of probes) {
      announce(check.id);
      results.push(await reachVerdict(check, lab));
    }
  } finally {
    await lab.close();
  }
  announce('done');
  return results;
}

function identify(labs: Lab[]): Report['server'] {
  const [info] = labs.flatMap(({ serverInfo }) => serverInfo ?? []);
  const [name, version] = ['name', 'version'].map((key) => {
    const value = at(info, key);
    return typeof value === 'string' ? clip(value, 100) : undefined;
  });
  return { name, version };
}

function tally(
  results: Result[],
  expectations: Expectation[],
): Pick<Report, 'summary' | 'results'> {
  for (const result of results.filter(isFinding)) {
    if (expectations.some(({ covers }) => covers(result))) result.isExpected = true;
  }
  results.sort((a, b) => b.revision.localeCompare(a.revision) || a.id.localeCompare(b.id));
  const counts = VERDICTS.map((verdict) => [
    verdict,
    results.filter((one) => one.verdict === verdict).length,
  ]);
  return { summary: Object.fromEntries(counts), results };
}
