import { type Client, ErrorCode, ProtocolError } from '@tenon-mcp/protocol/client';
import type { ResourceTemplate } from '@tenon-mcp/protocol/schema';

/** Many servers that have resources do not know the method for templates. */
export function templatesOf(client: Client): Promise<ResourceTemplate[]> {
  return client.listResourceTemplates().catch((error: unknown) => {
    if (error instanceof ProtocolError && error.code === ErrorCode.methodNotFound) return [];
    throw error;
  });
}
