import { byPath } from "@trainwright/core";
import { type Db, factsOfSteps, loadRun, viewRun, viewSide, viewSummary } from "@trainwright/db";
import type { Point, RunCopy } from "./tracker.ts";

const numbersIn = (values: object): Record<string, number> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => Number.isFinite(value)));

/** A step's figures have the names of the export's columns, whose means they are. */
export async function copyOfRun(db: Db, runId: string): Promise<RunCopy> {
  const { name, status, config, steps, heldOut, stepsDone, result, gains, costUsd } = await viewRun(db, runId);
  const { studyId, createdAt, finishedAt } = await loadRun(db, runId);
  const [factsOf, side] = [await factsOfSteps(db, runId), await viewSide(db, { runId })];
  const point = (kind: string, step: number, figures: object): Point => ({
    ...{ key: `${kind} ${step}`, step, figures: numbersIn(figures) },
    time: Number(factsOf(step).stepEndedAt ?? createdAt),
  });
  const ofStep = (number: number) => {
    const { step: _, heldOutReward: _heldOut, ...means } = steps.find(({ step }) => step === number) ?? {};
    const validShare = side.steps.find(({ step }) => step === number)?.validShare;
    return point("step", number, { ...means, validShare, ...factsOf(number) });
  };
  const wholeHeldOut = heldOut.filter(({ isPartial }) => !isPartial);
  const outcome = {
    ...{ costUsd, steps: stepsDone, score: result?.score, gain: gains?.own?.mean, gainMargin: gains?.own?.margin },
    ...{ meanReward: side.whole?.reward, meanRewardMargin: side.whole?.margin },
    ...{ lastReward: steps.at(-1)?.reward, heldOutReward: wholeHeldOut.at(-1)?.reward },
  };
  const settings = byPath(config).flatMap(([path, value]) =>
    value === undefined ? [] : [[path, typeof value === "object" ? JSON.stringify(value) : value]],
  );
  return {
    ...{ runId, name, studyId, status, startedAt: Number(createdAt), endedAt: finishedAt && Number(finishedAt) },
    settings: Object.fromEntries(settings),
    points: [
      ...Array.from({ length: stepsDone }, (_, index) => ofStep(index + 1)),
      ...wholeHeldOut.map(({ checkpoint, reward }) => point("held out", checkpoint, { heldOutReward: reward })),
    ],
    result:
      status === "running"
        ? { figures: {}, text: "" }
        : { figures: numbersIn(outcome), text: (await viewSummary(db, runId)).join(" ") },
  };
}
