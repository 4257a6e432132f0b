import { digitsApart, formatScore, gapOf, type RewardSettings, type Scale } from "@trainwright/core";
import type { Episode, Job } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";
import { Stats } from "~/ui/stats.tsx";
import { RewardTerms } from "./reward-terms.tsx";

interface RewardCardProps {
  episode: Episode;
  job: Job | undefined;
  settings: RewardSettings;
}

export function RewardCard({ episode, job, settings }: RewardCardProps) {
  const { status, advantage } = episode;
  return (
    <Card
      title="Reward"
      aside={advantage !== null && `Advantage ${formatScore(advantage, digitsApart([advantage], 3))}`}
    >
      {status === "errored" && (
        <Notice tone="bad">
          The agent is not to blame, so this episode has no reward and is in no mean. {episode.error}
        </Notice>
      )}
      {episode.scale && <OnScale episode={episode} scale={episode.scale} />}
      {status === "scored" && !episode.scale && (
        <>
          <RewardTerms scores={episode} settings={settings} />
          <ul className="flex flex-col gap-1 font-mono text-muted text-xs">
            {workings(episode, job, settings).map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </>
      )}
      {status !== "errored" && status !== "scored" && (
        <p className="text-muted">{status === "cancelled" ? "Cancelled before it was scored." : "Not scored yet."}</p>
      )}
    </Card>
  );
}

function OnScale({ episode: { post, reward }, scale }: { episode: Episode; scale: Scale }) {
  const [start, own, solved, gap] = [scale.start, post ?? 0, scale.solved, gapOf(scale)].map((score) =>
    formatScore(score, 3),
  );
  return (
    <>
      <Stats
        items={{
          "Starting job": start,
          "This job": post === null ? "No model" : own,
          "Solved job": solved,
          Reward: formatScore(reward, 3),
        }}
      />
      <p className="font-mono text-muted text-xs">{`reward = max(-1, (${own} - ${start}) / ${gap})`}</p>
    </>
  );
}

/** Each formula, with this episode's numbers in it. */
function workings(episode: Episode, job: Job | undefined, { attemptDecay, upliftShare }: RewardSettings): string[] {
  if (!episode.jobId) return [episode.attempts === 0 ? "No job reached the probe." : "No attempt was valid."];
  const validation = `validation = ${attemptDecay} ^ (${episode.attempts} - 1)`;
  if (episode.uplift === null) return [validation, "quality = speed = 0, as the job crashed"];
  if (!job) return [validation];

  const [post, bestPre, uplift] = [formatScore(job.post), formatScore(job.bestPre), formatScore(episode.uplift, 3)];
  const used = job.tokenLimit
    ? `${job.tokens} / ${job.tokenLimit} tokens`
    : `${formatScore(job.trainSeconds, 1)} s / ${job.timeLimitSeconds} s`;
  const share = (value: number) => Number(value.toFixed(4));
  return [
    validation,
    job.bestPre === 1
      ? "uplift = 0, as the best baseline is perfect"
      : `uplift = max(0, (${post} - ${bestPre}) / (1 - ${bestPre})) = ${uplift}`,
    `quality = ${share(1 - upliftShare)} × ${post} + ${share(upliftShare)} × ${uplift}`,
    `speed = ${uplift} × max(0, 1 - ${used})`,
  ];
}
