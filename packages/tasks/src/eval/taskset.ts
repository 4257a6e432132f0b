/** An eval that verifiers plays and scores, against the model as an endpoint. */
import { clamp } from "@trainwright/core";
import type { Item } from "../family.ts";
import type { Ask } from "./conversation.ts";
import { type Endpoint, withEndpoint } from "./endpoint.ts";
import type { Evaluator } from "./evaluator.ts";

/** The package is kept as a wheel, so that the eval is the same at any time and on any worker. */
export interface Taskset {
  id: string;
  options: Record<string, unknown>;
  wheel: { name: string; base64: string };
}

/** By its place in the taskset. A prompt replaces its own. */
export interface Playing {
  index: number;
  prompt?: string;
}

/** Returns a result for each item, in order, and asks the model for the n-th under the name n. */
export type PlayTaskset = (
  taskset: Taskset,
  request: { items: Playing[]; maxTurns: number; endpoint: Endpoint; onPlayed?(): void },
) => Promise<{ reward: number | null; error: string | null }[]>;

export function playItems(
  verifiers: PlayTaskset,
  taskset: Taskset,
  ask: Ask,
  request: Omit<Parameters<PlayTaskset>[1], "endpoint">,
) {
  return withEndpoint(ask, async (endpoint, heard) =>
    (await verifiers(taskset, { ...request, endpoint })).map((result, place) => {
      const played = heard.get(String(place));
      // The model was never asked, so the failure is not its own.
      if (!played) throw new Error(`verifiers could not play ${taskset.id}. ${result.error ?? ""}`);
      return { ...played, ...result };
    }),
  );
}

/** Unlike our own evals, it leaves a reply that was cut off to the taskset's reward. */
export function tasksetEvaluator(taskset: Taskset, promptOf: (index: number) => string | undefined): Evaluator {
  return async (task, items, { ask, verifiers, onScored }) => {
    if (!verifiers) throw new Error(`${task.name} can be scored only where verifiers can run.`);
    const playing = (items as (Item & Playing)[]).map(({ index, prompt }) =>
      prompt === promptOf(index) ? { index } : { index, prompt },
    );
    const played = await playItems(verifiers, taskset, ask, {
      items: playing,
      maxTurns: task.limits.maxTurns,
      onPlayed: onScored,
    });
    return played.map(({ messages, answer, reward, error }, place) => {
      const score = clamp(reward ?? 0, 0, 1);
      const problem =
        error ?? (score !== reward && `Its reward of ${reward} is not from 0 to 1, and counts as ${score}.`);
      // Pages expect a system prompt to come first.
      const opening = messages[0]?.role === "system" ? [] : [{ role: "system" as const, content: "" }];
      return {
        item: items[place] as Item,
        messages: [...opening, ...messages],
        answer,
        score,
        ...(problem && { error: problem }),
      };
    });
  };
}
