import { describeIssues } from '@tenon-mcp/protocol/schema';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import type * as z from 'zod';
import { at, entriesOf, objectsOf, show } from '../json.ts';
import type { Lab } from '../lab/lab.ts';
import { isQuestion } from '../lab/sample-calls.ts';
import { from, MODERN, since } from '../revisions.ts';
import { shapesOf } from '../shapes/index.ts';
import type { Evidence } from '../wire/transcript.ts';
import { type Check, each, type Fault, type Finding, fault } from './check.ts';
import {
  answeredOf,
  blocksOf,
  type Carried,
  contentsOf,
  embeddedOf,
  NO_QUESTIONS,
  questionsAsked,
} from './record.ts';

const SCHEMA = from('2025-06-18', 'schema', 'basic#schema');
/** These have checks of their own. */
const JUDGED_ELSEWHERE = new Set<unknown>(['resultType', 'ttlMs', 'cacheScope']);
const LABEL = '[a-z](?:[a-z\\d-]*[a-z\\d])?';
const META_KEY = new RegExp(
  `^(?:${LABEL}(?:\\.${LABEL})*/)?(?:[a-z\\d](?:[\\w.-]*[a-z\\d])?)?$`,
  'i',
);
const MIME_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+\s*(?:;|$)/;
const isUri = fullFormats.uri as (text: string) => boolean;
/** Past this, a URI holds data, and matching it would overflow the stack. */
const URI_LENGTH_JUDGED = 8000;

function faultOfShape(
  Shape: z.ZodType | undefined,
  value: unknown,
  subject: string,
  evidence: Evidence,
): Fault | undefined {
  const issues = (Shape?.safeParse(value).error?.issues ?? []).filter(
    ({ path }) => !JUDGED_ELSEWHERE.has(path[0]),
  );
  return issues.length > 0
    ? fault(`${subject}: ${describeIssues({ issues })}.`, evidence)
    : undefined;
}

function shapeFor(table: Record<string, z.ZodType>, method: unknown): z.ZodType | undefined {
  return Object.hasOwn(table, String(method)) ? table[String(method)] : undefined;
}

/** The results, and the things in them that may have `_meta` or icons of their own. */
function describedThings(lab: Lab): Carried[] {
  const inResults = answeredOf(lab).flatMap((call) => {
    const { result = {} } = call;
    const listed = ['tools', 'prompts', 'resources', 'resourceTemplates'].flatMap((name) =>
      objectsOf(result[name]),
    );
    return [result, ...listed].map((item) => ({ item, call }));
  });
  return [...inResults, ...blocksOf(lab), ...contentsOf(lab)];
}

export const shapeChecks: Check[] = [
  {
    id: 'shapes.results',
    title: 'Each result has the shape that its revision defines.',
    level: 'MUST',
    spec: SCHEMA,
    hint: 'Leave out a member that has no value: null is not absence. Send only the content types of the agreed revision.',
    judge(lab): Finding {
      const { results, inputRequired } = shapesOf(lab.revision);
      return each(answeredOf(lab), 'The server sent no result.', (call) => {
        const Shape =
          lab.isModern && isQuestion(call) ? inputRequired : shapeFor(results, call.method);
        return faultOfShape(Shape, call.result, `In the result of ${call.method}`, call);
      });
    },
  },
  {
    id: 'shapes.notifications',
    title: 'Each notification has the shape that its revision defines.',
    level: 'MUST',
    spec: SCHEMA,
    hint: 'Compare its params with the schema of the agreed revision.',
    judge(lab): Finding {
      const { notifications } = shapesOf(lab.revision);
      const known = lab.heard.filter(({ method }) => shapeFor(notifications, method));
      return each(known, 'The server sent no notification.', (heard) =>
        faultOfShape(
          shapeFor(notifications, heard.method),
          heard.params,
          `In ${heard.method}`,
          heard,
        ),
      );
    },
  },
  {
    id: 'shapes.questions',
    title: 'Each question to the client has the shape that its revision defines.',
    level: 'MUST',
    spec: SCHEMA,
    hint: 'A server asks only for roots, sampling or elicitation, and a form has only flat, plain fields.',
    judge(lab): Finding {
      const { questions } = shapesOf(lab.revision);
      return each(questionsAsked(lab), NO_QUESTIONS, ({ question, heard }) => {
        const method = at(question, 'method');
        const Shape = shapeFor(questions, method);
        if (!Shape && !heard.isRequest) return fault(`It asks for ${show(method)}.`, heard);
        return faultOfShape(Shape, at(question, 'params'), `In ${method}`, heard);
      });
    },
  },
  {
    id: 'shapes.meta-keys',
    title: 'The keys of "_meta" have the form prefix/name.',
    level: 'MUST',
    revisions: since('2025-06-18'),
    spec: 'basic#_meta',
    hint: 'Write them as "com.example/name". A name begins and ends with a letter or digit.',
    judge(lab): Finding {
      const keys = describedThings(lab).flatMap(({ item, call }) =>
        entriesOf(item._meta).map(([key]) => ({ key, call })),
      );
      return each(keys, 'The server sent no "_meta".', ({ key, call }) => {
        return !META_KEY.test(key) && fault(`A key is ${show(key)}.`, call);
      });
    },
  },
  {
    id: 'shapes.extension-names',
    title: 'The name of an extension has a prefix.',
    level: 'MUST',
    revisions: MODERN,
    spec: 'basic/versioning#extension-negotiation',
    hint: 'Write it as "com.example/name".',
    judge: ({ opening }) =>
      each(
        entriesOf(at(opening?.result, 'capabilities', 'extensions')),
        'The server declares no extension.',
        ([name]) => {
          return (
            !(META_KEY.test(name) && name.includes('/')) &&
            fault(`An extension is named ${show(name)}.`, opening)
          );
        },
      ),
  },
  {
    id: 'shapes.icon-sources',
    title: 'An icon comes from an https: or data: URI.',
    level: 'ADVICE',
    revisions: since('2025-11-25'),
    spec: 'basic#icons',
    hint: 'Clients have to refuse any other scheme.',
    judge(lab): Finding {
      const icons = describedThings(lab).flatMap(({ item, call }) =>
        objectsOf(item.icons).map(({ src }) => ({ src, call })),
      );
      return each(icons, 'The server sent no icon.', ({ src, call }) => {
        return (
          !/^(https|data):/i.test(String(src)) && fault(`An icon comes from ${show(src)}.`, call)
        );
      });
    },
  },
  {
    id: 'content.uris',
    title: 'The URI of a resource follows RFC 3986.',
    level: 'MUST',
    spec: from('2025-06-18', 'server/resources#custom-uri-schemes', 'server/resources#resource'),
    hint: 'Give it a scheme, and percent-encode spaces and all that is not ASCII.',
    judge: (lab) =>
      each(
        describedThings(lab).filter(({ item }) => typeof item.uri === 'string'),
        'The server sent no URI.',
        ({ item: { uri }, call }) => {
          const start = String(uri).slice(0, URI_LENGTH_JUDGED);
          const judged = start === uri ? start : start.replace(/%.?$/, '');
          return !isUri(judged) && fault(`${show(uri)} is not a URI.`, call);
        },
      ),
  },
  {
    id: 'content.base64',
    title: 'Binary data is in base64.',
    level: 'MUST',
    spec: 'server/resources#security-considerations',
    hint: 'Use the standard alphabet with padding, and no "data:" prefix or line breaks.',
    judge(lab): Finding {
      const binary = [
        ...blocksOf(lab).map(({ item, call }) => ({ data: item.data, call })),
        ...contentsOf(lab).map(({ item, call }) => ({ data: item.blob, call })),
      ].filter(({ data }) => typeof data === 'string');
      return each(binary, 'The server sent no binary data.', ({ data, call }) => {
        const isBase64 =
          String(data).length % 4 === 0 &&
          !/[^A-Za-z\d+/]/.test(String(data).replace(/={1,2}$/, ''));
        return !isBase64 && fault(`${show(data)} is not base64.`, call);
      });
    },
  },
  {
    id: 'content.mime-types',
    title: 'An image, a sound, and a resource in a prompt have a valid MIME type.',
    level: 'MUST',
    spec: 'server/prompts#promptmessage',
    hint: 'Give "mimeType" as type/subtype, such as "image/png".',
    judge(lab): Finding {
      const media = blocksOf(lab).filter(
        ({ item }) => item.type === 'image' || item.type === 'audio',
      );
      const embedded = embeddedOf(lab, 'prompts/get');
      return each([...media, ...embedded], 'The server sent no such content.', ({ item, call }) => {
        return (
          !MIME_TYPE.test(String(item.mimeType)) &&
          fault(`Content has ${show(item.mimeType)} for "mimeType".`, call)
        );
      });
    },
  },
];
