import Anthropic from '@anthropic-ai/sdk';
import type { ContentBlock } from '@tenon-mcp/protocol/schema';
import { textOf } from '../text.ts';
import { isPicture, type Model, type ModelApi, type ModelTurn, type Turn } from './model.ts';

const DEFAULT_MAX_TOKENS = 8192;

function toBlocks(
  content: ContentBlock[],
): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  return content.map((block) =>
    isPicture(block)
      ? {
          type: 'image',
          source: { type: 'base64', media_type: block.mimeType as 'image/png', data: block.data },
        }
      : // The API refuses empty text.
        { type: 'text', text: textOf(block).trim() ? textOf(block) : '(empty)' },
  );
}

function toMessage(turn: Turn): Anthropic.MessageParam {
  if (turn.role === 'user') return { role: 'user', content: toBlocks(turn.content) };
  if (turn.role === 'assistant') {
    return {
      role: 'assistant',
      content: (turn.native as Anthropic.ContentBlockParam[]) ?? (turn.text || '(empty)'),
    };
  }
  const content = turn.outcomes.map(({ id, content, isError }): Anthropic.ToolResultBlockParam => {
    return { type: 'tool_result', tool_use_id: id, content: toBlocks(content), is_error: isError };
  });
  return { role: 'user', content };
}

export function anthropicModel(
  name: string,
  { baseUrl, apiKey = baseUrl && 'none' }: ModelApi = {},
): Model {
  const api = new Anthropic({ baseURL: baseUrl, apiKey, ...(apiKey && { authToken: null }) });
  return {
    name,
    async reply({
      turns,
      system,
      tools = [],
      maxTokens = DEFAULT_MAX_TOKENS,
      signal,
      onText,
    }): Promise<ModelTurn> {
      const offered = tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: inputSchema as Anthropic.Tool.InputSchema,
      }));
      const request = {
        model: name,
        system,
        max_tokens: maxTokens,
        messages: turns.map(toMessage),
        ...(offered.length > 0 && { tools: offered }),
      };
      const stream = api.messages.stream(request, { signal }).on('text', (text) => onText?.(text));
      const { content, stop_reason } = await stream.finalMessage();
      return {
        role: 'assistant',
        text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
        calls: content.flatMap((block) =>
          block.type === 'tool_use'
            ? { id: block.id, name: block.name, input: JSON.stringify(block.input) }
            : [],
        ),
        isCut: stop_reason === 'max_tokens',
        native: content.length > 0 ? content : undefined,
      };
    },
  };
}
