import * as z from 'zod';

export const AnyObject = z.looseObject({});
export const Id = z.union([z.string(), z.int()]);
export const Role = z.enum(['user', 'assistant']);
export const optionalString = z.string().optional();
export const optionalBoolean = z.boolean().optional();
export const optionalObject = AnyObject.optional();

export const Icon = z.object({
  src: z.string(),
  mimeType: optionalString,
  sizes: z.array(z.string()).optional(),
  theme: z.enum(['light', 'dark']).optional(),
});
export type Icon = z.infer<typeof Icon>;

export const Annotations = z.object({
  audience: z.array(Role).optional(),
  priority: z.number().min(0).max(1).optional(),
  lastModified: optionalString,
});
export type Annotations = z.infer<typeof Annotations>;

export const withMeta = { _meta: optionalObject };

/** The members by which a server, tool, prompt or resource presents itself. */
export const described = {
  name: z.string(),
  title: optionalString,
  description: optionalString,
  icons: z.array(Icon).optional(),
};

export const requestParams = { _meta: z.object({ progressToken: Id.optional() }).optional() };

/** The params of a request that may be sent again with the answers to the server's questions. */
export const resumableParams = {
  ...requestParams,
  inputResponses: z.record(z.string(), AnyObject).optional(),
  requestState: optionalString,
};

export const cacheable = {
  ttlMs: z.int().min(0).optional(),
  cacheScope: z.enum(['public', 'private']).optional(),
};

export const page = { ...withMeta, ...cacheable, nextCursor: optionalString };

export const EmptyParams = z.object(requestParams);
export const ListParams = z.object({ ...requestParams, cursor: optionalString });
export const EmptyResult = z.object(withMeta);

export const ErrorObject = z.object({
  code: z.int(),
  message: z.string(),
  data: z.unknown().optional(),
});
