import { type Schema, Validator } from '@cfworker/json-schema';
import { quote } from '../jsonrpc/errors.ts';
import { type HeaderParam, headerParamsOf } from '../schema/header-params.ts';
import type { CallToolResult, Tool } from '../schema/tools.ts';
import type { Connection } from './connection.ts';
import { badReply, excerpt } from './errors.ts';

interface Known {
  headerParams: HeaderParam[];
  outputSchema: Tool['outputSchema'];
  validator?: Validator;
}

/** What the last listing said of each tool that bears on calling it. */
export class KnownTools {
  readonly #connection: Connection;
  readonly #mirrors: boolean;
  readonly #tools = new Map<string, Known>();

  constructor(connection: Connection, mirrors: boolean) {
    this.#connection = connection;
    this.#mirrors = mirrors;
  }

  /** Returns the tools that can be used. */
  learn(tools: Tool[]): Tool[] {
    this.#tools.clear();
    return tools.filter(({ name, inputSchema, outputSchema }) => {
      try {
        this.#tools.set(name, {
          headerParams: this.#mirrors ? headerParamsOf(inputSchema) : [],
          outputSchema,
        });
        return true;
      } catch (error) {
        this.#connection.warn(`The tool ${quote(name)} is left out: ${(error as Error).message}`);
        return false;
      }
    });
  }

  headerParams(name: string): HeaderParam[] | undefined {
    return this.#tools.get(name)?.headerParams;
  }

  checkOutput(name: string, { structuredContent, isError }: CallToolResult): void {
    const tool = this.#tools.get(name);
    if (!tool?.outputSchema || isError) return;
    const fault =
      structuredContent === undefined
        ? 'it is missing'
        : this.#faultIn(name, tool, structuredContent);
    if (!fault) return;
    const reason = `${quote(name)} ran, but its structured content does not fit its output schema`;
    throw badReply('tools/call', `${reason}: ${excerpt(fault)}`);
  }

  #faultIn(name: string, tool: Known, value: unknown): string | undefined {
    try {
      // A copy, because the validator writes its own notes into the schema.
      const schema = structuredClone(tool.validator ? {} : tool.outputSchema) as Schema;
      tool.validator ??= new Validator(
        schema,
        /draft-07/.test(schema.$schema ?? '') ? '7' : '2020-12',
      );
      const last = tool.validator.validate(value).errors.at(-1);
      return last && `${last.instanceLocation}: ${last.error}`;
    } catch (error) {
      tool.outputSchema = undefined;
      this.#connection.warn(
        `The output of ${quote(name)} goes unchecked: ${excerpt(String(error))}`,
      );
      return undefined;
    }
  }
}
