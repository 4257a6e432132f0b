/** Follows a run from the terminal. */

import { setTimeout as sleep } from "node:timers/promises";
import {
  describeGains,
  formatCost,
  formatHeldOut,
  formatScore,
  formatShare,
  plural,
  SELF_ENDS,
} from "@trainwright/core";
import { waitForCopies, warnOfMissingCopies } from "./adapter-copies.ts";
import { MODE_OUTPUTS, type Run, SCORES } from "./modes.ts";
import { outlastingDatabase } from "./outlast.ts";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printProgress, printResult, table } from "./output.ts";
import { endPodsOf, podsOf } from "./pods.ts";
import { clearStatus, StatusLine } from "./status-line.ts";
import { waitForTrackers } from "./trackers.ts";
import type { Connection } from "./with-api.ts";

/** Each look is some 25 queries, on the cores that the run trains on. */
const REST_MS = 800;

/** Shows progress until the run stops. Ctrl-C pauses it. */
export function follow(connection: Connection, runId: string): Promise<Run> {
  console.error(`Following run ${runId}`);
  const shown = new Set<string>();
  return outlastingDatabase(runId, () => showUntilStopped(connection, runId, shown));
}

async function showUntilStopped(connection: Connection, runId: string, shown: Set<string>): Promise<Run> {
  const { api, changes } = connection;
  let run = await api.runs.get({ runId });
  const status = new StatusLine();
  // The pool changes at each sweep, which keeps the status fresh.
  for await (const _ of changes(`run:${runId}`, "compute")) {
    run = await api.runs.get({ runId });
    const lines = await MODE_OUTPUTS[run.config.mode].lines(api, run);
    for (const line of [...lines, run.delay ?? []].flat()) {
      if (!shown.has(line)) printProgress(line);
      shown.add(line);
    }
    if (run.status !== "running") break;
    status.show(await api.runs.progress({ runId }));
    await sleep(REST_MS);
  }
  clearStatus();
  if (run.status === "running") {
    // Interrupted. Left running, it would start again beside whatever is launched next.
    await api.runs.pause({ runId });
    run = await api.runs.get({ runId });
    process.exitCode = INTERRUPTED_EXIT_CODE;
  }
  if ((await podsOf(api, runId)).some(({ jobId }) => jobId) && process.exitCode !== INTERRUPTED_EXIT_CODE) {
    console.error("Waiting for the jobs that are paid for. Ctrl-C ends them now.");
    for await (const _ of changes("compute")) if (!(await podsOf(api, runId)).some(({ jobId }) => jobId)) break;
  }
  await endPodsOf(api, runId);
  await waitForCopies(connection, runId);
  await waitForTrackers(connection, runId);
  run = await api.runs.get({ runId });
  warnOfMissingCopies(run);
  if (run.pauseReason) {
    printProgress(`The run is paused. ${run.pauseReason}`);
    process.exitCode = 1;
  }
  if (run.status === "paused")
    console.error(`Take it up again with: trainwright resume ${runId}${run.isOverBudget ? " --budget USD" : ""}`);
  return run;
}

export function printRun(
  { runId, status, pauseReason, costUsd, steps, heldOut, podSelfEnd, config, missingEpisodes, gains }: Run,
  options: OutputOptions,
  more = {},
): void {
  const rows = steps.map((step) => [
    step.step,
    step.episodes,
    ...SCORES.map((score) => formatScore(step[score])),
    formatShare(step.postCutOff),
  ]);
  const checkpoints = heldOut.map((result) => `${formatHeldOut(result)} at step ${result.checkpoint}`);
  const lines = [
    rows.length > 0 && table(["step", "episodes", ...SCORES, "cut off"], rows),
    checkpoints.length > 0 && `Held-out reward (${config.heldOutFamilies.join(", ")}): ${checkpoints.join(", ")}`,
    ...(gains ? describeGains(gains) : []),
    podSelfEnd && SELF_ENDS[podSelfEnd],
    `Run ${runId} is ${status}. Cost: ${formatCost(costUsd)}`,
    status === "completed" &&
      missingEpisodes > 0 &&
      `It is not ranked, as ${plural(missingEpisodes, "episode")} errored. Play again with: trainwright resume ${runId}`,
    status === "completed" && MODE_OUTPUTS[config.mode].advice?.(runId, config),
  ];
  printResult(
    options,
    { runId, status, pauseReason, costUsd, steps, heldOut, podSelfEnd, gains, ...more },
    lines.filter(Boolean).join("\n"),
  );
}
