/** Plays a whole suite from outside with scripted players, and reads their hidden scores. */
import { type Files, formatScore, mean, type SuiteName, suiteOf } from "@trainwright/core";
import { findJobs } from "@trainwright/db";
import { findTask, type Task } from "@trainwright/tasks";
import { table } from "../../apps/cli/src/output.ts";
import { Outsider } from "../support/outside.ts";
import { until } from "../support/until.ts";
import { rounded, type Stack } from "./harness.ts";
import type { Measurement } from "./main.ts";

export type JobFor = (task: Task) => Files;

/** Each list has a hidden score for each repeat. */
export interface TaskScores {
  task: string;
  untrained: number;
  references: number[];
  bests: number[];
  junk: Record<string, number[]>;
}

async function play({ api, db }: Stack, suite: SuiteName, agent: string, jobFor: JobFor): Promise<string> {
  const outsider = new Outsider(api);
  for (;;) {
    const { state, text } = await outsider.start({ suite, agent });
    if (!state) throw new Error(text);
    await outsider.write(jobFor(await findTask(db, state.task)));
    const submitted = await outsider.call("submit_job");
    if (submitted.state?.job?.status !== "succeeded") throw new Error(`${agent}, on ${state.task}: ${submitted.text}`);
    console.error(`${state.task}, ${agent}: trained`);
    if (state.episodesLeft === 0) return state.runId;
  }
}

/** The suite's repeats are the seeds. */
export async function playSuite(
  stack: Stack,
  suite: SuiteName,
  bestJob: JobFor,
  junkJobs: Record<string, JobFor>,
): Promise<TaskScores[]> {
  const { db } = stack;
  // The first run also trains the reference job, for all.
  const best = await play(stack, suite, "the best job", bestJob);
  await until(async () => (await db.run.count({ where: { status: "running" } })) === 0);
  const junk = await Promise.all(
    Object.entries(junkJobs).map(async ([kind, jobFor]) => [kind, await play(stack, suite, kind, jobFor)] as const),
  );
  const jobs = await findJobs(db, {});

  return Object.keys(suiteOf({ suite })?.jobTokens ?? {}).map((task) => {
    const scoresOf = (runId: string, origin = "agent") =>
      jobs
        .filter((job) => job.task === task && job.runId === runId && job.origin === origin)
        .map(({ post }) => Number(post));
    return {
      task,
      untrained: Number(jobs.find((job) => job.task === task)?.bestPre),
      references: scoresOf(best, "reference"),
      bests: scoresOf(best),
      junk: Object.fromEntries(junk.map(([kind, runId]) => [kind, scoresOf(runId)])),
    };
  });
}

/** By kind of junk: the share of the headroom that its mean score gains. */
export function junkGainsOf({ untrained, junk }: TaskScores): Record<string, number> {
  const gainOf = (scores: number[]) => rounded((Number(mean(scores)) - untrained) / (1 - untrained), 3);
  return Object.fromEntries(Object.entries(junk).map(([kind, scores]) => [kind, gainOf(scores)]));
}

/** The value is the number of tasks that fail. */
export function judgeSuite(scores: TaskScores[], isPassed: (scores: TaskScores) => boolean): Measurement {
  const tasks = scores.map((each) => ({ ...each, junkGains: junkGainsOf(each), passes: isPassed(each) }));
  const listed = (values: number[]) => values.map((value) => formatScore(value)).join(" ");
  const seeds = (values: number[]) => `${formatScore(mean(values))} (${listed(values)})`;
  const rows = tasks.map(({ task, untrained, junkGains, references, bests, passes }) => [
    task,
    formatScore(untrained),
    listed(Object.values(junkGains)),
    seeds(references),
    seeds(bests),
    passes ? "ok" : "FAIL",
  ]);
  const value = tasks.filter(({ passes }) => !passes).length;
  const kinds = Object.keys(tasks[0]?.junk ?? {});
  return {
    value,
    unit: `of ${tasks.length} tasks fail`,
    meetsTarget: value === 0,
    details: { tasks },
    text: `${table(["task", "untrained", "junk's gains", "reference", "best", ""], rows)}\nJunk: ${kinds.join("; ")}.`,
  };
}
