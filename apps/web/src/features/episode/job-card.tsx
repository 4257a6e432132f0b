import { formatScore } from "@trainwright/core";
import type { Job } from "~/data/trpc.tsx";
import { Badge, StatusBadge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";
import { Stats } from "~/ui/stats.tsx";
import { type Series, StepChart } from "~/ui/step-chart.tsx";

const TRAINING_REWARD: Series<Job["steps"][number]>[] = [
  { name: "training reward", color: "quality", value: ({ metrics }) => metrics.reward },
];

export function JobCard({ job, isShared }: { job: Job; isShared: boolean }) {
  const scores = {
    "Score before": formatScore(job.pre),
    "Score after": formatScore(job.post),
    "Best baseline": formatScore(job.bestPre),
    "Trained for": job.trainSeconds === null ? "–" : `${formatScore(job.trainSeconds, 1)} s`,
  };
  const aside = (
    <>
      {job.baseModel}
      {isShared && <Badge>shared job</Badge>}
      <StatusBadge status={job.status} />
    </>
  );
  return (
    <Card title="Job" aside={aside}>
      {job.errors.map((error) => (
        <Notice key={error} tone="bad">
          {error}
        </Notice>
      ))}
      <Stats items={scores} />
      {job.steps.length > 0 && (
        <figure>
          <figcaption className="text-muted text-xs">Training reward by step, as the job itself defines it</figcaption>
          <StepChart
            label="The job's training reward"
            points={job.steps}
            series={TRAINING_REWARD}
            lastStep={job.steps.length}
            height={170}
          />
        </figure>
      )}
      {isShared && (
        <p className="text-muted text-xs">An earlier episode submitted the same job, so it was trained once.</p>
      )}
    </Card>
  );
}
