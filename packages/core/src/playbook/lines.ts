/** A playbook is a short Markdown text that follows the task in an agent's brief. */
import type { EpisodeEvent } from "../episode/events.ts";
import { deriveSeed } from "../random.ts";

export interface Line {
  text: string;
  /** Null for a line that a person wrote. */
  source: { runId: string; step: number; episodeIds: string[] } | null;
}

/** Agents have tokenizers of their own, and a playbook must have one size for all of them. */
const BYTES_PER_TOKEN = 4;

export const playbookText = (lines: readonly Line[]): string => lines.map(({ text }) => text).join("\n");

export const playbookTokens = (text: string): number =>
  Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN);

/** Equal for equal texts, so that a reader can tell whether two agents had the same one. */
export const playbookMark = (lines: readonly Line[]): string => deriveSeed(playbookText(lines)).toString(36);

/** A line that is as it was in `earlier` keeps its source. */
export function linesIn(text: string, earlier: readonly Line[] = []): Line[] {
  const texts = text.trim() ? text.trim().split(/\r\n?|\n/) : [];
  return texts.map(
    (each) => earlier.find((line) => line.text === each.trimEnd()) ?? { text: each.trimEnd(), source: null },
  );
}

/** An empty playbook adds nothing, so that its agent has the very brief that it would have without one. */
export const playbookSection = (text: string | undefined): string =>
  text ? `\n\n## Your playbook\nThese are lessons from earlier episodes of this work.\n${text}` : "";

export function withoutPlaybook(events: readonly EpisodeEvent[]): EpisodeEvent[] {
  return events.map((event) =>
    event.kind === "message" ? { ...event, content: event.content.slice(0, event.playbookAt) } : event,
  );
}
