/** What the terminal shows of a run in each mode. */
import type { Api } from "@trainwright/api";
import {
  formatEval,
  formatScore,
  formatShare,
  type JobStepReport,
  type ModeName,
  modelNameOf,
  placeInTask,
  usesPlaybook,
} from "@trainwright/core";
import type { StepSummary } from "@trainwright/db";
import { checkLine } from "./launch-checks.ts";

export type Run = Awaited<ReturnType<Api["runs"]["get"]>>;

export const SCORES = ["reward", "validation", "quality", "speed", "post"] as const;

export function jobStepLine({ step, metrics: { reward, loss } }: JobStepReport): string {
  return `step ${step}  ${reward === null ? `loss ${formatScore(loss, 3)}` : `reward ${formatScore(reward)}`}`;
}

function stepLine(step: StepSummary, steps: number): string {
  const scores = SCORES.map((score) => `${score} ${formatScore(step[score])}`);
  return `step ${String(step.step).padStart(String(steps).length)} of ${steps}  ${scores.join("  ")}  cut off ${formatShare(step.postCutOff)}`;
}

/** A run in mode tune or benchmark is a few long jobs, so its progress is theirs. */
async function jobLines(api: Api, { runId }: Run): Promise<string[]> {
  const lines: string[] = [];
  for (const [index, { jobId, origin, ...job }] of (await api.runs.jobs({ runId })).entries()) {
    const names = {
      reference: job.gpuType ? `${job.baseModel} on ${job.gpuType}` : modelNameOf(job),
      agent: `the agent's job ${index}`,
      pilot: `the agent's job ${index}, a pilot`,
      repeat: `repeat ${index + 1}`,
      "no run": `job ${jobId}`,
    };
    const name = names[origin];
    const score = job.post === null ? job.errors : [`${job.split} score ${formatEval(job.post, job.postCutOff)}`];
    const isUsable = origin === "reference" && !job.gpuType && job.status === "succeeded";
    if (job.isFinished)
      lines.push(`${name}: ${[job.status, ...score].join(", ")}${isUsable ? `. It is job ${jobId}` : ""}`);
  }
  return lines;
}

async function playingLines(_: Api, { steps, config }: Run): Promise<string[]> {
  return steps.map((step) => stepLine(step, config.steps));
}

async function trainingLines(api: Api, run: Run): Promise<string[]> {
  const { revisions = [] } = usesPlaybook(run.config) ? await api.playbooks.get({ runId: run.runId }) : {};
  return [...(await playingLines(api, run)), ...revisions.map(({ step, summary }) => `step ${step}: ${summary}`)];
}

/** A suite is one step, so its progress is its episodes'. */
async function evaluatingLines(api: Api, run: Run): Promise<string[]> {
  if (!run.config.suite) return playingLines(api, run);
  const ended = (await api.runs.episodes({ runId: run.runId })).filter(
    ({ status }) => status === "scored" || status === "errored",
  );
  return ended.map(
    ({ task, instance, episode, reward, post, error }) =>
      `${task}, ${placeInTask({ instance, episode })}: ${error ?? `reward ${formatScore(reward)}, hidden score ${formatScore(post)}`}`,
  );
}

async function imitatingLines(api: Api, { runId, config }: Run): Promise<string[]> {
  const { steps } = await api.imitation.get({ runId });
  return steps.map(({ step, loss }) => `step ${step} of ${config.steps}  loss ${formatScore(loss, 3)}`);
}

export async function linkLines(api: Api, { runId }: { runId: string }): Promise<string[]> {
  const links = (await api.compute.diagnosis({ runId }))?.links ?? [];
  return links.filter(({ detail }) => detail).map(checkLine);
}

interface ModeOutput {
  /** Every line so far. Each is printed once. */
  lines(api: Api, run: Run): Promise<string[]>;
  /** What to do with a completed run. */
  advice?(runId: string, config: Run["config"]): string | false;
}

export const MODE_OUTPUTS: Record<ModeName, ModeOutput> = {
  train: {
    lines: trainingLines,
    advice: (runId, config) =>
      usesPlaybook(config) && `Get its playbook with: trainwright download ${runId} --format playbook --out DIR`,
  },
  evaluate: { lines: evaluatingLines },
  tune: { lines: jobLines, advice: (runId) => `Get its model with: trainwright download ${runId} --out DIR` },
  benchmark: { lines: jobLines },
  doctor: { lines: linkLines },
  rescore: { lines: jobLines },
  imitate: { lines: imitatingLines, advice: (runId) => `Go on by GRPO with: trainwright fork ${runId}` },
};
