import type { Api } from "@trainwright/api";
import {
  armConfigsOf,
  armDifference,
  formatCost,
  formatInterval,
  overlay,
  parseInput,
  planStudy,
  plural,
  readDifference,
  StudySettings,
} from "@trainwright/core";
import { tasksOfRun } from "@trainwright/tasks";
import { waitForCopies, warnOfMissingCopies } from "../adapter-copies.ts";
import { estimateLine } from "../estimate-text.ts";
import { printChecks } from "../launch-checks.ts";
import { outlastingDatabase } from "../outlast.ts";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printProgress, printResult, table } from "../output.ts";
import { endPodsOf, podsOf } from "../pods.ts";
import { readToml } from "../read-files.ts";
import { waitForTrackers } from "../trackers.ts";
import { type Connection, isLocal, TRAINING_SERVICES, withApi } from "../with-api.ts";

type Study = Awaited<ReturnType<Api["studies"]["get"]>>;
type Options = OutputOptions & { budget?: number };

export const isStudy = async (api: Api, id: string): Promise<boolean> =>
  (await api.studies.list()).some(({ studyId }) => studyId === id);

function printStudy({ studyId, status, costUsd, arms }: Study, options: OutputOptions): void {
  const [first] = arms;
  const rows = arms.map((arm) => {
    const difference = first && arm !== first ? armDifference(first, arm) : null;
    return [
      arm.name + (arm.isControl ? " (control)" : ""),
      arm.bySeed.length,
      formatInterval({ mean: arm.reward, margin: arm.margin }) + (arm.isPartial ? " (partial)" : ""),
      difference ? `${formatInterval(difference)} ${readDifference(difference) ?? ""}` : "",
    ];
  });
  const ofArms = arms.map(({ settings, runs, reward, margin, isPartial }) => {
    return { settings, runs: runs.map(({ runId }) => runId), reward, margin, isPartial };
  });
  const text = table(["arm", "seeds", "reward (95%)", "against the first"], rows);
  printResult(
    options,
    { studyId, status, costUsd, arms: ofArms },
    `${text}\nStudy ${studyId} is ${status}. Cost: ${formatCost(costUsd)}`,
  );
}

/** Ctrl-C pauses it. */
function follow(connection: Connection, studyId: string, options: OutputOptions): Promise<void> {
  console.error(`Following study ${studyId}`);
  return outlastingDatabase(studyId, () => showUntilStopped(connection, studyId, options));
}

async function showUntilStopped(connection: Connection, studyId: string, options: OutputOptions): Promise<void> {
  const { api, changes } = connection;
  const hasPaidJobs = async ({ arms }: Study) =>
    (await podsOf(api)).some(
      ({ jobId, runId }) => jobId && arms.some(({ runs }) => runs.some((run) => run.runId === runId)),
    );
  let [study, shown] = [await api.studies.get({ studyId }), 0];
  for await (const _ of changes("runs", "compute")) {
    study = await api.studies.get({ studyId });
    if (study.stepsDone > shown) printProgress(`${study.stepsDone} of ${plural(study.stepsPlanned, "step")} done`);
    shown = study.stepsDone;
    if (study.status !== "running" && !(await hasPaidJobs(study))) break;
  }
  if (study.status === "running") {
    await api.studies.pause({ studyId });
    process.exitCode = INTERRUPTED_EXIT_CODE;
  }
  for (const { runId } of study.arms.flatMap(({ runs }) => runs)) await endPodsOf(api, runId);
  for (const { runId } of study.arms.flatMap(({ runs }) => runs)) {
    await waitForCopies(connection, runId);
    await waitForTrackers(connection, runId);
    warnOfMissingCopies(await api.runs.get({ runId }));
  }
  study = await api.studies.get({ studyId });
  if (study.pauseReason) {
    printProgress(`The study is paused. ${study.pauseReason}`);
    process.exitCode = 1;
  }
  if (study.status === "paused")
    console.error(`Take it up again with: trainwright resume ${studyId}${study.isOverBudget ? " --budget USD" : ""}`);
  printStudy(study, options);
}

export async function launch(file: string, options: Options): Promise<void> {
  const { study: section = {}, ...settings } = readToml(file);
  const config = overlay(settings, { budgetUsd: options.budget });
  const study = parseInput(StudySettings, section, `${file}, [study]`);
  const armConfigs = armConfigsOf(planStudy(config, study));
  await withApi(["data"], async (first) => {
    if (isLocal(first)) for (const each of armConfigs) await tasksOfRun(first.db, each);
    await withApi(TRAINING_SERVICES, async (connection) => {
      if (armConfigs[0]) await printChecks(connection, armConfigs[0]);
      const estimate = await connection.api.studies.estimate({ config, study });
      printProgress(`${plural(armConfigs.length, "arm")} of ${plural(study.seeds, "seed")}. ${estimateLine(estimate)}`);
      if (estimate.warning) printProgress(`Warning: ${estimate.warning}`);
      const { studyId, warnings } = await connection.api.studies.launch({ config, study });
      for (const each of warnings) printProgress(`Warning: ${each}`);
      await follow(connection, studyId, options);
    });
  });
}

export async function resume(api: Api, studyId: string, options: Options): Promise<void> {
  const { status } = await api.studies.resume({ studyId, budgetUsd: options.budget });
  if (status === "completed") return printStudy(await api.studies.get({ studyId }), options);
  await withApi(TRAINING_SERVICES, (connection) => follow(connection, studyId, options));
}
