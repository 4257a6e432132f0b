import {
  type AssistantEvent,
  attemptsIn,
  checkToolCall,
  type Ending,
  type EpisodeEvent,
  type Files,
  playbookSection,
  type ToolCall,
  type ToolSchema,
  toolSchemas,
  workspaceAfter,
} from "@trainwright/core";
import type { BriefContext } from "./briefs/brief.ts";
import { briefOf } from "./briefs/index.ts";
import { enabledTools } from "./tools/agent-tools.ts";
import type { ToolContext } from "./tools/tool.ts";

/** Each call is an event, so a turn with more is treated as one that was cut off. */
const MAX_CALLS_PER_TURN = 100;

/** Takes the agent's next turn. Returns an ending when it cannot take one. */
export type Agent = (
  events: readonly EpisodeEvent[],
  tools: ToolSchema[],
) => Promise<AssistantEvent | "token_limit" | "content_filter" | "budget">;

/** Thrown by an agent or a lab that has nothing yet. The episode is played again from its events once it has. */
export class Waiting extends Error {
  override name = "Waiting";
  constructor(readonly awaited: "turn" | "pilot") {
    super(`The episode waits for a ${awaited}`);
  }
}

export interface EpisodeSetup extends BriefContext, Pick<ToolContext, "baselines" | "probe" | "lab"> {
  agent: Agent;
  /** Follows the task in the opening message. */
  briefing?: string;
  /** Ends the opening message. */
  playbook?: string;
}

export interface PlayedEpisode {
  events: EpisodeEvent[];
  ending: Ending;
  attempts: number;
  files: Files;
}

/** Plays an episode to its end. Each event follows from those before, so it can go on from any `history`. */
export async function playEpisode(
  setup: EpisodeSetup,
  history: readonly EpisodeEvent[] = [],
  record: (event: EpisodeEvent, seq: number) => Promise<void> = async () => {},
): Promise<PlayedEpisode> {
  const events = [...history];
  for (;;) {
    const last = events.at(-1);
    if (last?.kind === "ended") {
      const files = workspaceAfter(setup.settings.template, events);
      return { events, ending: last.ending, attempts: attemptsIn(events).length, files };
    }
    const event = await nextEvent(setup, events);
    await record(event, events.length);
    events.push(event);
  }
}

async function nextEvent(setup: EpisodeSetup, events: readonly EpisodeEvent[]): Promise<EpisodeEvent> {
  const { settings } = setup;
  const end = (ending: Ending): EpisodeEvent => ({ kind: "ended", ending });
  if (events.length === 0) return { kind: "message", role: "system", content: settings.instructions };
  if (events.length === 1) {
    const task = [briefOf(settings).renderTask(setup), setup.briefing].filter(Boolean).join("\n\n");
    return {
      kind: "message",
      role: "user",
      content: task + playbookSection(setup.playbook),
      files: setup.task.instance?.startingJob,
      playbookAt: setup.playbook ? task.length : undefined,
    };
  }

  const attempts = attemptsIn(events);
  if (attempts.at(-1)?.errors.length === 0) return end("submitted");
  if (attempts.length >= settings.maxAttempts) return end("attempt_limit");

  const turns = events.filter((event) => event.kind === "assistant");
  const turn = turns.at(-1);
  if (turn?.ending) return end(turn.ending);
  if (turn?.cutOff || Number(turn?.message.tool_calls?.length) > MAX_CALLS_PER_TURN) return end("cut_off");
  const eventsSinceTurn = turn ? events.length - 1 - events.lastIndexOf(turn) : 0;
  const unanswered = turn?.message.tool_calls?.[eventsSinceTurn];
  if (unanswered) return runTool(setup, events, unanswered);

  const silentTurns = turns.filter(({ message }) => !message.tool_calls?.length).length;
  const wasSilent = turn === events.at(-1);
  if (wasSilent && silentTurns > settings.maxNudges) return end("no_tool_call");
  if (turns.length >= settings.maxTurns) return end("turn_limit");
  if (wasSilent) return { kind: "message", role: "user", content: briefOf(settings).nudge };
  const next = await setup.agent(events, toolSchemas(enabledTools(settings)));
  return typeof next === "string" ? end(next) : next;
}

async function runTool(setup: EpisodeSetup, events: readonly EpisodeEvent[], call: ToolCall): Promise<EpisodeEvent> {
  const { settings } = setup;
  const checked = checkToolCall(enabledTools(settings), call.function);
  if ("error" in checked) return { kind: "tool_result", callId: call.id, content: checked.error, isError: true };

  const files = workspaceAfter(settings.template, events);
  const context = { ...setup, files, events };
  return { kind: "tool_result", callId: call.id, ...(await checked.tool.run(checked.arguments, context)) };
}
