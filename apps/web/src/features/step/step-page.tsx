"use client";
import { useQuery } from "@tanstack/react-query";
import { formatScore, type UpdateMetrics } from "@trainwright/core";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { Live } from "~/data/live.tsx";
import { type Run, useTRPC } from "~/data/trpc.tsx";
import { ButtonLink } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { Stats } from "~/ui/stats.tsx";
import { RewardTerms } from "../episode/reward-terms.tsx";
import { CheckpointActions } from "../run/checkpoint-actions.tsx";
import { GroupCard } from "./group-card.tsx";

export function StepPage({ runId, step }: { runId: string; step: number }) {
  const trpc = useTRPC();
  const run = useQuery(trpc.runs.get.queryOptions({ runId }));
  const detail = useQuery(trpc.runs.step.queryOptions({ runId, step }));
  return (
    <>
      <Live topics={[`run:${runId}`]} />
      {run.data && <StepHeader run={run.data} step={step} />}
      <Loaded query={detail}>
        {({ metrics, groups }) => (
          <>
            {run.data && <Breakdown run={run.data} step={step} metrics={metrics} />}
            {groups.map((group) => (
              <GroupCard key={group.id} group={group} run={run.data} />
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}

function StepHeader({ run: { runId, name, stepsDone, lastCheckpoint }, step }: { run: Run; step: number }) {
  const trail = [
    { label: "Runs", href: "/" },
    { label: name, href: `/runs/${runId}` },
  ];
  return (
    <PageHeader title={`Step ${step}`} trail={trail}>
      {step > 1 && (
        <ButtonLink href={`/runs/${runId}/steps/${step - 1}`}>
          <ChevronLeft /> Previous
        </ButtonLink>
      )}
      {step < stepsDone && (
        <ButtonLink href={`/runs/${runId}/steps/${step + 1}`}>
          Next <ChevronRight />
        </ButtonLink>
      )}
      {step <= (lastCheckpoint ?? 0) && <CheckpointActions runId={runId} step={step} />}
    </PageHeader>
  );
}

function Breakdown({ run, step, metrics }: { run: Run; step: number; metrics: UpdateMetrics | null }) {
  const summary = run.steps.find((each) => each.step === step);
  if (!summary) return null;
  return (
    <div className="grid gap-5 lg:grid-cols-2">
      <Card title="Reward breakdown" aside={`Mean of ${summary.episodes} episodes`}>
        <RewardTerms scores={summary} settings={run.config.reward} />
      </Card>
      {metrics && <Update metrics={metrics} />}
    </div>
  );
}

function Update({ metrics }: { metrics: UpdateMetrics }) {
  const stats = {
    "Tokens trained": metrics.tokens.toLocaleString("en"),
    "KL to the sampler": formatScore(metrics.kl, 4),
    Entropy: formatScore(metrics.entropy, 3),
    "Gradient norm": formatScore(metrics.gradNorm),
  };
  return (
    <Card title="Update">
      <Stats items={stats} />
      <p className="text-muted">
        {metrics.tokens === 0
          ? "No group had signal, so the agent did not change."
          : "An episode's advantage is its reward minus its group's mean. The agent moves towards the episodes above 0."}
      </p>
    </Card>
  );
}
