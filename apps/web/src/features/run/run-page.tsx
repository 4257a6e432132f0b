"use client";
import { useQuery } from "@tanstack/react-query";
import { configWarnings, formatCost, formatScore } from "@trainwright/core";
import Link from "next/link";
import { Live } from "~/data/live.tsx";
import { type Run, useTRPC } from "~/data/trpc.tsx";
import { StatusBadge } from "~/ui/badge.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { Notice } from "~/ui/notice.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { Stats } from "~/ui/stats.tsx";
import { EpisodeSearch } from "./episode-search.tsx";
import { OpenGroups } from "./open-groups.tsx";
import { RewardCharts } from "./reward-charts.tsx";
import { RunControls } from "./run-controls.tsx";
import { RunSetup } from "./run-setup.tsx";
import { StepTable } from "./step-table.tsx";
import { TuneView } from "./tune-view.tsx";

export function RunPage({ runId }: { runId: string }) {
  const run = useQuery(useTRPC().runs.get.queryOptions({ runId }));
  return (
    <>
      <Live topics={[`run:${runId}`]} />
      <Loaded query={run}>{(loaded) => <RunView run={loaded} />}</Loaded>
    </>
  );
}

function RunView({ run }: { run: Run }) {
  return (
    <>
      <PageHeader title={run.name} trail={[{ label: "Runs", href: "/" }]} badge={<StatusBadge status={run.status} />}>
        <RunControls run={run} />
      </PageHeader>
      {run.pauseReason && <Notice tone="bad">The run paused itself: {run.pauseReason}</Notice>}
      {configWarnings(run.config).map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {run.config.mode === "tune" ? <TuneView run={run} /> : <AgentView run={run} />}
    </>
  );
}

function AgentView({ run }: { run: Run }) {
  const { forkedFrom, steps, heldOut } = run;
  const stats = {
    Steps: `${run.stepsDone} of ${run.config.steps}`,
    "First reward": formatScore(steps[0]?.reward),
    "Latest reward": formatScore(steps.at(-1)?.reward),
    "Latest hidden score": <EvalScore score={steps.at(-1)?.post} cutOff={steps.at(-1)?.postCutOff} />,
    ...(heldOut.length > 0 && {
      "Held-out reward": (
        <Link href={`/runs/${run.runId}/held-out`} className="link">
          {[...new Set([heldOut[0], heldOut.at(-1)])].map((probe) => formatScore(probe?.reward)).join(" → ")}
        </Link>
      ),
    }),
    Cost: formatCost(run.costUsd),
    ...(forkedFrom && {
      "Forked from": (
        <Link href={`/runs/${forkedFrom.runId}`} className="link">
          checkpoint {forkedFrom.step}
        </Link>
      ),
    }),
  };
  return (
    <>
      <Stats items={stats} />
      <RewardCharts run={run} />
      {run.status !== "completed" && <OpenGroups run={run} />}
      <div className="grid items-start gap-5 lg:grid-cols-[3fr_2fr]">
        <div className="flex min-w-0 flex-col gap-5">
          <StepTable run={run} />
          <EpisodeSearch runId={run.runId} />
        </div>
        <RunSetup run={run} />
      </div>
    </>
  );
}
