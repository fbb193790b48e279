import { MetaKey } from '@tenon-mcp/protocol/schema';
import { at, show } from '../json.ts';
import { Untested } from '../lab/lab.ts';
import { heardIn, runSamples, runTrial } from '../lab/sample-calls.ts';
import { needs } from '../lab/survey.ts';
import { byEra, LEGACY, MODERN } from '../revisions.ts';
import { type Check, Code, each, expectCode, expectResult, type Finding, fault } from './check.ts';
import { notificationsOf } from './record.ts';

const PAGE = 'server/utilities/logging';
const LOG = 'notifications/message';
const NO_LOGS = 'The server sent no log message.';

export const loggingChecks: Check[] = [
  {
    id: 'logging.declared',
    title: 'A server that sends log messages declares it.',
    level: 'MUST',
    spec: `${PAGE}#capabilities`,
    hint: 'Add "logging": {} to the capabilities, or log to standard error.',
    judge: (lab) =>
      each(notificationsOf(lab, LOG), NO_LOGS, (heard) => {
        return (
          !lab.declares('logging') && fault('It logs without declaring it.', lab.opening, heard)
        );
      }),
  },
  {
    id: 'logging.set-level',
    title: 'A server that declares logging takes "logging/setLevel".',
    level: 'ADVICE',
    revisions: LEGACY,
    spec: `${PAGE}#setting-log-level`,
    hint: 'Reply with an empty result. Some clients set the level at once, and give up if that fails.',
    async probe(lab): Promise<Finding> {
      needs(lab, 'logging');
      return expectResult(await lab.request('logging/setLevel', { level: 'info' }));
    },
  },
  {
    id: 'logging.invalid-level',
    title: 'An unknown log level gets error -32602.',
    level: 'SHOULD',
    spec: `${PAGE}#error-handling`,
    hint: 'Take only the eight levels of RFC 5424.',
    async probe(lab): Promise<Finding> {
      needs(lab, 'logging');
      const call = lab.isModern
        ? await lab.request(
            lab.plainMethod,
            {},
            { meta: { [MetaKey.logLevel]: 'loud' }, isUnsound: true },
          )
        : await lab.request('logging/setLevel', { level: 'loud' }, { isUnsound: true });
      return expectCode(call, Code.invalidParams, 'The level "loud"');
    },
  },
  {
    id: 'logging.keeps-to-level',
    title: 'No log message is below the level that the client set.',
    level: 'ADVICE',
    spec: byEra(`${PAGE}#per-request-log-level`, `${PAGE}#setting-log-level`),
    hint: 'Drop messages that are less severe than that level.',
    async probe(lab): Promise<Finding> {
      const talkative = (await lab.once(runSamples)).find((run) => heardIn(run, LOG).length > 0);
      needs(lab, 'logging');
      if (!talkative) throw new Untested('No sample call logged.');
      const run = await runTrial(lab, talkative, 'emergency');
      if (!run.last.result) throw new Untested('The sample call could not be repeated.');
      return heardIn(run, LOG)
        .filter(({ params }) => at(params, 'level') !== 'emergency')
        .map((heard) =>
          fault(`At "emergency", it logged at ${show(at(heard.params, 'level'))}.`, heard),
        );
    },
  },
  {
    id: 'logging.only-when-asked',
    title: 'Log messages come only during a request that names a level.',
    level: 'MUST',
    revisions: MODERN,
    spec: `${PAGE}#per-request-log-level`,
    hint: `Log for a request only if its "_meta" has "${MetaKey.logLevel}", and only before its response.`,
    judge(lab): Finding {
      const logs = lab.sessions.flatMap(({ heard, calls }) => {
        const asking = calls.filter(({ message }) =>
          at(message, 'params', '_meta', MetaKey.logLevel),
        );
        return heard.filter(({ method }) => method === LOG).map((log) => ({ log, asking }));
      });
      return each(logs, NO_LOGS, ({ log, asking }) => {
        const isAsked = asking.some((call) => {
          const isDuring = call.order < log.order && log.order < (call.reply?.order ?? Infinity);
          return isDuring && (!log.stream || log.stream === call);
        });
        return !isAsked && fault('It logged when no open request had asked.', log);
      });
    },
  },
];
