/** What an episode shows of the agent's habits. */
import { z } from "zod";
import { type Files, JOB_FILE, readFile } from "../job/files.ts";
import { sum } from "../statistics.ts";
import { parseToml } from "../toml.ts";
import { attemptsIn, type EpisodeEvent } from "./events.ts";

export interface Strategy {
  usedBaselines: boolean;
  /** Null, and no keys, unless it submitted a valid job. The rate is its last stage's. */
  learningRate: number | null;
  primeRlKeys: string[];
  /** Null if a turn's were not counted. */
  writtenTokens: number | null;
}

const Rate = z.object({ learning_rate: z.number() });
const Choices = z.object({
  train: Rate.optional(),
  stages: z.array(Rate).default([]),
  prime_rl: z.record(z.string(), z.unknown()).default({}),
});

export function strategyOf(events: readonly EpisodeEvent[], job: Files | null): Strategy {
  const calls = events.flatMap((event) => (event.kind === "assistant" ? (event.message.tool_calls ?? []) : []));
  const asked = calls.filter((call) => call.function.name === "get_baseline_scores").map(({ id }) => id);
  const toml = parseToml((job && readFile(job, JOB_FILE)) ?? "");
  const choices = toml.ok ? Choices.safeParse(toml.value).data : undefined;
  const written = sum(events.map((event) => (event.kind === "assistant" ? Number(event.writtenTokens) : 0)));
  return {
    writtenTokens: Number.isNaN(written) ? null : written,
    usedBaselines: events.some(
      (event) => event.kind === "tool_result" && !event.isError && asked.includes(event.callId),
    ),
    learningRate: (choices?.train ?? choices?.stages.at(-1))?.learning_rate ?? null,
    primeRlKeys: Object.keys(choices?.prime_rl ?? {}).sort(),
  };
}

const MAX_FAILURE_CHARS = 200;

/** Drops what differs between two cases of one mistake: the line, the example, the value. */
function causeOf(error: string): string {
  const [firstLine = ""] = error.split("\n");
  return firstLine
    .slice(0, MAX_FAILURE_CHARS)
    .replace(/,? line \d+:?/g, (place) => (place.startsWith(",") ? ":" : ""))
    .replace(/^(job\.toml: [\w.]+: must be .*?), not .*/, "$1")
    .replace(/\b(example|step|is) \d+/g, "$1 N");
}

/** Each once, as "probe: …" or "crash: …". */
export function failuresOf(events: readonly EpisodeEvent[], crashes: readonly string[]): string[] {
  const refused = attemptsIn(events).flatMap(({ errors }) => errors.map((error) => `probe: ${causeOf(error)}`));
  return [...new Set([...refused, ...crashes.map((error) => `crash: ${causeOf(error)}`)])];
}
