import { formatScore, weakModelWarning } from "@trainwright/core";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { Job } from "~/data/trpc.tsx";
import { StatusBadge } from "~/ui/badge.tsx";
import { DownloadLink } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { Stats } from "~/ui/stats.tsx";
import { type Series, StepChart } from "~/ui/step-chart.tsx";

const CURVES = {
  reward: "Training reward by step, as the job itself defines it",
  loss: "Training loss by step",
};

export function JobCard({ job, title = "Job", children }: { job: Job; title?: string; children?: ReactNode }) {
  const scores = {
    "Score before": <EvalScore score={job.pre} cutOff={job.preCutOff} />,
    "Score after": <EvalScore score={job.post} cutOff={job.postCutOff} />,
    ...(job.bestPre !== job.pre && { "Best baseline": <EvalScore score={job.bestPre} cutOff={job.bestPreCutOff} /> }),
    ...(job.majorityBaseline !== null && { "Majority baseline": formatScore(job.majorityBaseline) }),
    "Trained for": job.trainSeconds === null ? "–" : `${formatScore(job.trainSeconds, 1)} s`,
  };
  const aside = (
    <>
      {[job.baseModel, job.device, `${job.split} items`].filter(Boolean).join(" · ")}
      <StatusBadge status={job.status} />
    </>
  );
  const warning = job.role === "result" && weakModelWarning(job);
  const curve = job.steps[0]?.metrics.reward === null ? "loss" : "reward";
  const series: Series<Job["steps"][number]>[] = [
    { name: curve, color: "quality", value: ({ metrics }) => metrics[curve] },
  ];
  return (
    <Card title={title} aside={aside}>
      {job.errors.map((error) => (
        <Notice key={error} tone="bad">
          {error}
        </Notice>
      ))}
      {warning && <Notice tone="warn">{warning}</Notice>}
      <Stats items={scores} />
      {job.steps.length > 0 && (
        <figure>
          <figcaption className="text-muted text-xs">{CURVES[curve]}</figcaption>
          <StepChart
            label={CURVES[curve]}
            points={job.steps}
            series={series}
            lastStep={job.steps.length}
            height={170}
          />
        </figure>
      )}
      {children}
    </Card>
  );
}

export function DownloadModel({ job }: { job: Pick<Job, "jobId" | "weightsDigest"> }) {
  if (!job.weightsDigest) return null;
  return (
    <DownloadLink href={`/api/download/jobs/${job.jobId}`} variant="primary">
      <Download /> Download model
    </DownloadLink>
  );
}
