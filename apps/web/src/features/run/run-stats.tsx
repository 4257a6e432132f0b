import { formatCost, formatDuration, formatHeldOut, formatRoughCost, stepScoreName } from "@trainwright/core";
import Link from "next/link";
import type { Run } from "~/data/trpc.tsx";
import { Likely } from "~/ui/likely.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { Stats } from "~/ui/stats.tsx";

const firstToLast = (points: { reward: number | null; isPartial?: boolean }[]) =>
  [...new Set([points[0], points.at(-1)])]
    .map((point) => formatHeldOut({ reward: null, isPartial: false, ...point }))
    .join(" → ");

export function RunStats({ run }: { run: Run }) {
  const { runId, forkedFrom, steps, heldOut, secondsLeft } = run;
  const stats = {
    Steps: `${run.stepsDone} of ${run.config.steps}`,
    Reward: firstToLast(steps),
    [`Latest ${stepScoreName(run.config).toLowerCase()}`]: (
      <EvalScore score={steps.at(-1)?.post} cutOff={steps.at(-1)?.postCutOff} />
    ),
    ...(heldOut.length > 0 && {
      "Held-out reward": (
        <Link href={`/runs/${runId}/held-out`} className="link">
          {firstToLast(heldOut)}
        </Link>
      ),
    }),
    ...(run.status === "running" && {
      "Time left": secondsLeft === null ? "–" : `about ${formatDuration(secondsLeft)}`,
    }),
    Spent: formatCost(run.costUsd),
    ...(run.config.budgetUsd !== undefined && {
      [run.study ? "Its study's budget" : "Budget"]: formatCost(run.config.budgetUsd),
    }),
    ...(run.forecastRangeUsd && { Forecast: <Likely range={run.forecastRangeUsd} format={formatRoughCost} /> }),
    ...(forkedFrom && {
      "Forked from": (
        <Link href={`/runs/${forkedFrom.runId}`} className="link">
          checkpoint {forkedFrom.step}
        </Link>
      ),
    }),
  };
  return <Stats items={stats} />;
}
