import * as z from 'zod';
import {
  Annotations,
  cacheable,
  described,
  optionalString,
  page,
  requestParams,
  resumableParams,
  withMeta,
} from './common.ts';

const listed = {
  ...described,
  ...withMeta,
  mimeType: optionalString,
  annotations: Annotations.optional(),
};

export const Resource = z.object({ ...listed, uri: z.string(), size: z.int().optional() });
export type Resource = z.infer<typeof Resource>;

export const ResourceTemplate = z.object({ ...listed, uriTemplate: z.string() });
export type ResourceTemplate = z.infer<typeof ResourceTemplate>;

const contents = { ...withMeta, uri: z.string(), mimeType: optionalString };

export const ResourceContents = z.union([
  z.object({ ...contents, text: z.string() }),
  z.object({ ...contents, blob: z.string() }),
]);
export type ResourceContents = z.infer<typeof ResourceContents>;

export const ListResourcesResult = z.object({ ...page, resources: z.array(Resource) });

export const ListResourceTemplatesResult = z.object({
  ...page,
  resourceTemplates: z.array(ResourceTemplate),
});

export const ReadResourceParams = z.object({ ...resumableParams, uri: z.string() });

export const ReadResourceResult = z.object({
  ...withMeta,
  ...cacheable,
  contents: z.array(ResourceContents),
});
export type ReadResourceResult = z.infer<typeof ReadResourceResult>;

export const ResourceUriParams = z.object({ ...requestParams, uri: z.string() });
