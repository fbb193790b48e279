import * as z from 'zod';
import { Annotations, withMeta } from './common.ts';
import { Resource, ResourceContents } from './resources.ts';

const annotated = { ...withMeta, annotations: Annotations.optional() };
const media = { ...annotated, data: z.string(), mimeType: z.string() };

export const TextContent = z.object({ ...annotated, type: z.literal('text'), text: z.string() });
export const ImageContent = z.object({ ...media, type: z.literal('image') });
export const AudioContent = z.object({ ...media, type: z.literal('audio') });

export const ContentBlock = z.discriminatedUnion('type', [
  TextContent,
  ImageContent,
  AudioContent,
  z.object({ ...Resource.shape, type: z.literal('resource_link') }),
  z.object({ ...annotated, type: z.literal('resource'), resource: ResourceContents }),
]);
export type ContentBlock = z.infer<typeof ContentBlock>;
