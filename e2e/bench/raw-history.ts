/**
 * node apps/cli/bin/script.mjs e2e/bench/raw-history.ts RUN
 * Prints the settings that give an agent a run's raw results in place of its playbook, in as many tokens.
 * That is the baseline which a playbook has to beat, as it needs no writer and no check.
 */
import { formatScore, playbookText, toToml } from "@trainwright/core";
import { loadPlaybook, loadRun } from "@trainwright/db";
import { withServices } from "../../apps/cli/src/with-api.ts";
import { type PastEpisode, pastEpisodes } from "../../packages/engine/src/learners/playbook/history.ts";

/** Each task has an equal share of the bytes, which it fills from its best episode down. */
function rawHistory(episodes: PastEpisode[], bytes: number): string {
  const byTask = new Map<string, string[]>();
  for (const { task, reward, changes } of episodes.toSorted((a, b) => b.reward - a.reward)) {
    const heading = `### An episode on ${task} earned ${formatScore(reward)}, with these changes to its starting job`;
    byTask.set(task, [...(byTask.get(task) ?? []), heading, ...changes]);
  }
  const share = Math.floor(bytes / byTask.size) - 1;
  return [...byTask.values()].map((lines) => Buffer.from(lines.join("\n")).subarray(0, share).toString()).join("\n");
}

await withServices(["data"], async ({ db }) => {
  const run = await loadRun(db, String(process.argv[2]));
  const bytes = Buffer.byteLength(playbookText(await loadPlaybook(db, run.id, run.stepsDone)));
  const start = rawHistory(await pastEpisodes(db, run), bytes);
  console.log(toToml({ playbook: { maxTokens: run.config.playbook.maxTokens, start } }));
});
