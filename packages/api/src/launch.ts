/** What is known of a run before it starts. */
import {
  configWarnings,
  forkProblems,
  InputError,
  type LaunchCheck,
  missingBudget,
  modeOf,
  needsChecks,
  onlineNotice,
  paysNothing,
  playbookProblems,
  type RunConfig,
  retiredRules,
  SettingError,
  type SettingProblem,
  suiteWarnings,
} from "@trainwright/core";
import { loadRun } from "@trainwright/db";
import { type RunTasks, tasksOfRun } from "@trainwright/tasks";
import { askWorker } from "./ask-worker.ts";
import { unpricedCalls } from "./prices.ts";
import type { Context } from "./trpc.ts";

const ANSWER_TIMEOUT_MS = 60_000;
const NO_WORKER: LaunchCheck = {
  name: "Worker",
  result: "failed",
  detail: "No worker answers, so the run would wait.",
};

export async function checkLaunch(context: Context, config: RunConfig, maySpend = false): Promise<LaunchCheck[]> {
  return (
    (await askWorker<LaunchCheck[]>(context, { kind: "launch", config, maySpend }, ANSWER_TIMEOUT_MS)) ?? [NO_WORKER]
  );
}

export function budgetProblem(config: RunConfig): string | null {
  const problem = missingBudget(config);
  return problem && `budgetUsd: ${problem}. From the command line, add --budget USD.`;
}

/** One service must not start to charge while the other's key is wrong. All that is amiss is named at once. */
export async function refuseIfUnready(context: Context, config: RunConfig): Promise<void> {
  if (!needsChecks(config)) return;
  const failed = (await checkLaunch(context, config)).filter(({ result }) => result === "failed");
  const problems = [budgetProblem(config) ?? [], failed.map(({ name, detail }) => `${name}: ${detail}`)].flat();
  if (problems.length > 0) throw new InputError(problems.join(" "));
}

/** What is wrong with a valid config, as far as that can be told without a worker. */
export async function settingProblems(
  context: Context,
  config: RunConfig,
  parentId?: string,
): Promise<SettingProblem[]> {
  const { db } = context;
  const problems = parentId ? forkProblems((await loadRun(db, parentId)).config, config) : [];
  if (paysNothing(config))
    problems.push({ key: "reward.qualityWeight", message: "one of the three weights must be above 0" });
  try {
    return [...problems, ...(await reasonsNotToStart(context, config, await tasksOfRun(db, config)))];
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    return [...problems, error.problem];
  }
}

/** Unlike a config's own conflicts, these do not keep a stored run from being read or resumed. */
async function reasonsNotToStart(context: Context, config: RunConfig, tasks: RunTasks): Promise<SettingProblem[]> {
  const lacksLabels = config.tune.only === "classifier" && !tasks.played[0]?.labelled?.labels;
  return [
    ...(modeOf(config).repeatsJob
      ? [{ key: "mode", message: `such a run starts from a job's page, under "Was it luck?".` }]
      : []),
    ...(lacksLabels ? [{ key: "tune.only", message: "a classifier needs a task whose answers are labels." }] : []),
    ...retiredRules(config),
    ...playbookProblems(config),
    ...(await unpricedCalls(context, config, tasks)),
  ];
}

/** Each task's eval version. Throws if the config may not start. */
export async function admit(context: Context, config: RunConfig): Promise<Record<string, string>> {
  const { played, heldOut } = await tasksOfRun(context.db, config);
  const [problem] = await reasonsNotToStart(context, config, { played, heldOut });
  if (problem) throw new SettingError(problem);
  return Object.fromEntries([...played, ...heldOut].map((task) => [task.name, task.evalVersion()]));
}

export const warningsFor = (config: RunConfig): string[] =>
  [configWarnings(config), suiteWarnings(config), onlineNotice(config) ?? []].flat();

/** The key is unique in the database, so of two launches that race, the later fails and takes the earlier's result. */
export async function launchOnce<T>(
  launchKey: string | undefined,
  find: (launchKey: string) => Promise<T | null>,
  create: () => Promise<T>,
): Promise<T> {
  if (launchKey === undefined) return create();
  return (
    (await find(launchKey)) ??
    create().catch(async (error: unknown) => (await find(launchKey)) ?? Promise.reject(error))
  );
}

/** Has the engine look at these runs, and their pages too. */
export async function announce({ bus }: Context, ...runIds: string[]): Promise<void> {
  await bus.queues.enqueue("advanceRun", ...runIds);
  await bus.live.publish("runs", ...runIds.map((id) => `run:${id}` as const));
}

export function announceDeleted({ bus }: Context, ...runIds: string[]): Promise<void> {
  return bus.live.publish("runs", ...runIds.flatMap((id) => [`run:${id}`, `deleted:${id}`] as const));
}
