import type {
  ElicitParams,
  Prompt,
  Resource,
  ResourceTemplate,
  SamplingParams,
  Tool,
} from '@tenon-mcp/protocol/schema';

// What the page and the inspector's server say to each other.

export interface ServerState {
  name: string;
  /** Its own name, version and revision, once it is up. */
  about?: string;
  problem?: string;
}

export interface Catalog {
  tools: (Tool & { tokens: number })[];
  resources: Resource[];
  templates: ResourceTemplate[];
  prompts: Prompt[];
  /** Why a list is missing. */
  problems: string[];
}

export interface WireEntry {
  server: string;
  direction: 'sent' | 'received';
  label: string;
  json: string;
  time: number;
  /** For a response, how long after its request. */
  ms?: number;
  isError: boolean;
}

export type Question = { id: number; server: string } & (
  | { kind: 'elicit'; params: ElicitParams }
  | { kind: 'sample'; params: SamplingParams }
);

export type InspectorEvent =
  | { type: 'servers'; servers: ServerState[]; changed?: string }
  | { type: 'roots'; roots: string[] }
  | { type: 'questions'; questions: Question[] }
  | { type: 'wire'; entry: WireEntry };
