import { useQuery } from "@tanstack/react-query";
import { clamp, describeGains, learnsFromReward, playbookMark, playbookText, plural } from "@trainwright/core";
import { ChevronLeft, ChevronRight, Download, PenLine } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { ReferenceLine } from "recharts";
import { type Playbooks, type Run, useTRPC } from "~/data/trpc.tsx";
import { Button, ButtonLink, DownloadLink } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import type { Series } from "~/ui/chart/series.ts";
import { Loaded } from "~/ui/loaded.tsx";
import { PlaybookDiff } from "./playbook-diff.tsx";
import { RevisionCard } from "./revision-card.tsx";

const REWARD: Series<{ reward: number | null }>[] = [
  { name: "reward", color: "reward", value: ({ reward }) => reward },
];

export function PlaybookView({ run }: { run: Run }) {
  const playbooks = useQuery(useTRPC().playbooks.get.queryOptions({ runId: run.runId }));
  return <Loaded query={playbooks}>{(loaded) => <Steps run={run} {...loaded} />}</Loaded>;
}

function Steps({ run, checkpoints, revisions, sources }: Playbooks & { run: Run }) {
  const [asked, choose] = useQueryState("playbook", parseAsInteger);
  const last = checkpoints.length - 1;
  const step = clamp(asked ?? last, 0, last);
  const { lines = [], tokens = 0, gains } = checkpoints[step] ?? {};
  const isLearning = learnsFromReward(run.config);
  const stepper = (
    <>
      <Button aria-label="Earlier playbook" disabled={step === 0} onClick={() => choose(step - 1)}>
        <ChevronLeft />
      </Button>
      <Button aria-label="Later playbook" disabled={step === last} onClick={() => choose(step + 1)}>
        <ChevronRight />
      </Button>
    </>
  );
  const edited = new URLSearchParams({ "playbook.start": playbookText(lines) });
  const playbook = (
    <Card
      title={
        !isLearning ? "The agent's playbook" : step === 0 ? "Playbook at the start" : `Playbook after step ${step}`
      }
      aside={
        <>
          {lines.length > 0 && `${playbookMark(lines)} · ${plural(tokens, "token")}`} {isLearning && stepper}
        </>
      }
    >
      <PlaybookDiff before={checkpoints[step - 1]?.lines ?? lines} after={lines} sources={sources} runId={run.runId} />
      <div className="flex flex-wrap gap-2">
        <ButtonLink href={`/runs/new?from=${run.runId}&step=${step}#${edited}`} prefetch={false}>
          <PenLine /> Edit and fork
        </ButtonLink>
        {lines.length > 0 && (
          <DownloadLink href={`/api/download/runs/${run.runId}/${step}`}>
            <Download /> Download as a skill
          </DownloadLink>
        )}
      </div>
    </Card>
  );
  if (!isLearning) return playbook;

  // The step under way has no playbook yet, and is shown with the latest.
  const shown = revisions.filter((each) => each.step === step || (step === last && each.step > last));
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]">
      <div className="flex min-w-0 flex-col gap-4">
        <ChartCard
          title="Reward"
          aside="Click a step to see its edits"
          series={REWARD}
          points={run.steps.map((each) => ({ ...each, x: each.step }))}
          axis={{ min: 1, max: run.config.steps, smoothing: 0, cursor: run.runId, onOpen: (x) => void choose(x) }}
          empty="The curve starts after the first step."
        >
          {step > 0 && <ReferenceLine x={step} stroke="var(--color-accent)" strokeDasharray="3 3" />}
        </ChartCard>
        {gains && step > 0 && (
          <Card title="Gain">
            {describeGains(gains).map((sentence) => (
              <p key={sentence}>{sentence}</p>
            ))}
            <p className="text-muted text-xs">
              Each step plays other problems, so the curve alone does not show a gain.
            </p>
          </Card>
        )}
      </div>
      <div className="flex min-w-0 flex-col gap-4">
        {playbook}
        {shown.map((revision) => (
          <RevisionCard key={revision.step} runId={run.runId} revision={revision} />
        ))}
      </div>
    </div>
  );
}
