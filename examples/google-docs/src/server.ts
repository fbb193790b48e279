import { ADDS, createServer, defineTool, type Server, ToolError } from '@tenon-mcp/protocol';
import * as z from 'zod';
import manifest from '../package.json' with { type: 'json' };
import type { GoogleDocs } from './google-docs.ts';

export function createDocsServer(docs: GoogleDocs): Server {
  const createGoogleDoc = defineTool({
    name: 'create_google_doc',
    title: 'Create a Google Doc',
    description: "Create a document in the user's Google Drive, and give its link.",
    input: z.object({ title: z.string().min(1), text: z.string() }),
    annotations: { ...ADDS, openWorldHint: true },
    async run({ title, text }, { signal }): Promise<string> {
      const id = await docs.create(title, signal);
      const link = `https://docs.google.com/document/d/${id}/edit`;
      try {
        if (text) await docs.append(id, text, signal);
      } catch (error) {
        // Otherwise the model would try again, and make a second document.
        throw new ToolError(`${link} was made, but may lack its text. ${(error as Error).message}`);
      }
      return link;
    },
  });
  return createServer({ name: 'google-docs', version: manifest.version, tools: [createGoogleDoc] });
}
