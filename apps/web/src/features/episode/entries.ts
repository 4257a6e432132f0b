import {
  type EpisodeEvent,
  type Files,
  readFile,
  startingFiles,
  type ToolCall,
  type ToolResultEvent,
} from "@trainwright/core";

export interface AnsweredCall {
  call: ToolCall;
  result?: ToolResultEvent;
  /** The file that it wrote, as it was before. */
  replaced?: string;
  /** Its number among the calls that reached the probe. */
  attempt?: number;
  /** The job that it ran, or is running, as a pilot. */
  pilotId?: string;
}

export interface Entry {
  seq: number;
  event: Exclude<EpisodeEvent, ToolResultEvent>;
  calls: AnsweredCall[];
}

/** Puts each result with its call. They pair by order, as some APIs give every call the same id. */
export function entriesOf(template: Files, events: readonly EpisodeEvent[], runningPilotId: string | null): Entry[] {
  const entries: Entry[] = [];
  let [files, attempts] = [startingFiles(template, events), 0];
  for (const [seq, event] of events.entries()) {
    if (event.kind !== "tool_result") {
      const calls = event.kind === "assistant" ? (event.message.tool_calls ?? []) : [];
      entries.push({ seq, event, calls: calls.map((call) => ({ call })) });
      continue;
    }
    const answered = entries.at(-1)?.calls.find(({ result }) => !result);
    if (!answered) continue;
    answered.result = event;
    answered.pilotId = event.pilot?.jobId;
    if (event.attempt) answered.attempt = ++attempts;
    if (event.wrote) {
      answered.replaced = readFile(files, event.wrote.path);
      files = { ...files, [event.wrote.path]: event.wrote.content };
    }
  }
  const running = entries.at(-1)?.calls.find(({ result }) => !result);
  if (running?.call.function.name === "run_pilot") running.pilotId = runningPilotId ?? undefined;
  return entries;
}
