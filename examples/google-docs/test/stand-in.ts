import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const TOKEN = 'ya29.stand-in-token';

/** The two methods of the Docs API that the server uses. Its errors quote the token, as a careless service might. */
export async function standIn(refusal = (_path) => 0) {
  const documents = new Map();
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const reply = (status, value) => response.writeHead(status).end(JSON.stringify(value));
    const fail = (code) =>
      reply(code, { error: { code, message: `No: ${request.headers.authorization}` } });
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return fail(401);
    if (refusal(request.url)) return fail(refusal(request.url));
    if (request.url === '/v1/documents') {
      const documentId = `doc-${documents.size + 1}`;
      documents.set(documentId, { title: body.title, text: '' });
      return reply(200, { documentId, title: body.title });
    }
    const [, documentId] = /^\/v1\/documents\/(.+):batchUpdate$/.exec(request.url) ?? [];
    if (!documents.has(documentId)) return fail(404);
    for (const { insertText } of body.requests) {
      if (!insertText.text || !insertText.location === !insertText.endOfSegmentLocation)
        return fail(400);
      documents.get(documentId).text += insertText.text;
    }
    return reply(200, { documentId, replies: [{}] });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, documents };
}
