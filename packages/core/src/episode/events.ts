import type { Files } from "../job/files.ts";
import type { AssistantMessage, Message } from "./messages.ts";

export const ENDINGS = {
  submitted: "Submitted a valid job",
  attempt_limit: "Used every attempt",
  turn_limit: "Used every turn",
  token_limit: "Filled its context",
  cut_off: "Cut off in the middle of a turn",
  no_tool_call: "Stopped calling tools",
  refusal: "Refused to go on",
  content_filter: "Stopped by its provider's content filter",
  budget: "Another turn could have passed the budget",
} as const;
export type Ending = keyof typeof ENDINGS;

export interface LabBudget {
  unit: "token" | "second";
  total: number;
  spent: number;
}

export interface PilotMark {
  jobId: string;
  /** On the selection items. Null if it crashed. */
  score: number | null;
}

/** What one turn added to the agent's context: the ids it was given, then the ids it sampled. */
export interface TurnTokens {
  givenIds: number[];
  sampledIds: number[];
  logprobs: number[];
}

/** A turn as the model had it: what was added to its context, then what it wrote. */
export interface RawTurn {
  given: string;
  written: string;
}

export interface AssistantEvent {
  kind: "assistant";
  message: AssistantMessage;
  cutOff: boolean;
  tokens?: TurnTokens;
  raw?: RawTurn;
  /** With this, the turn is the episode's last, and its calls do not run. */
  ending?: Ending;
  /** The turn as its API wants it back, with its signed reasoning. */
  apiTurn?: unknown;
  /** The whole conversation's, up to and with this turn, as its API counted them. */
  contextTokens?: number;
  /** With its reasoning. Unknown for an MCP client. */
  writtenTokens?: number;
}

export interface ToolResultEvent {
  kind: "tool_result";
  callId: string;
  content: string;
  isError: boolean;
  /** The whole file after a write or an edit. */
  wrote?: { path: string; content: string };
  /** Present when the call reached the probe. No errors means valid. */
  attempt?: { errors: string[] };
  /** The budget after a call that drew on it. */
  lab?: LabBudget;
  pilot?: PilotMark;
  /** The id of the row whose label the call checked. */
  checkedRow?: number;
}

/** An episode is its events: everything else about it is derived from them. */
export type EpisodeEvent =
  /** An opening message has `files` if the workspace starts with them, in place of the run's template. Its playbook runs from `playbookAt` to its end. */
  | { kind: "message"; role: "system" | "user"; content: string; files?: Files; playbookAt?: number }
  | AssistantEvent
  | ToolResultEvent
  | { kind: "ended"; ending: Ending };

export const startingFiles = (template: Files, events: readonly EpisodeEvent[]): Files =>
  events.flatMap((event) => (event.kind === "message" && event.files ? [event.files] : []))[0] ?? template;

export function workspaceAfter(template: Files, events: readonly EpisodeEvent[]): Files {
  const writes = events.flatMap((event) => (event.kind === "tool_result" && event.wrote ? [event.wrote] : []));
  return {
    ...startingFiles(template, events),
    ...Object.fromEntries(writes.map(({ path, content }) => [path, content])),
  };
}

export function attemptsIn(events: readonly EpisodeEvent[]): { errors: string[] }[] {
  return events.flatMap((event) => (event.kind === "tool_result" && event.attempt ? [event.attempt] : []));
}

export function toMessages(events: readonly EpisodeEvent[]): Message[] {
  return events.flatMap((event): Message[] => {
    if (event.kind === "message") return [{ role: event.role, content: event.content }];
    if (event.kind === "assistant") return [event.message];
    if (event.kind === "tool_result") return [{ role: "tool", tool_call_id: event.callId, content: event.content }];
    return [];
  });
}

/** Joins turns into one sequence. A logprob is null where the token was given, and so is not trained on. */
export function joinTurns(turns: readonly TurnTokens[]): { tokenIds: number[]; logprobs: (number | null)[] } {
  return {
    tokenIds: turns.flatMap((turn) => [...turn.givenIds, ...turn.sampledIds]),
    logprobs: turns.flatMap((turn) => [...turn.givenIds.map(() => null), ...turn.logprobs]),
  };
}

export function turnsIn(events: readonly EpisodeEvent[]): TurnTokens[] {
  return events.flatMap((event) => (event.kind === "assistant" && event.tokens ? [event.tokens] : []));
}
