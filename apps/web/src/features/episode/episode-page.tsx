"use client";
import { skipToken, useQuery } from "@tanstack/react-query";
import { workspaceAfter } from "@trainwright/core";
import Link from "next/link";
import { Live } from "~/data/live.tsx";
import { type Episode, type Run, useTRPC } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { FilesCard } from "../job/files-card.tsx";
import { JobCard } from "../job/job-card.tsx";
import { groupName, originOf } from "../step/group-names.ts";
import { outcomeOf } from "./outcome.ts";
import { RewardCard } from "./reward-card.tsx";
import { Transcript } from "./transcript.tsx";
import { useTranscript } from "./use-transcript.ts";

export function EpisodePage({ episodeId }: { episodeId: string }) {
  const trpc = useTRPC();
  const episode = useQuery(trpc.episodes.get.queryOptions({ episodeId }));
  const run = useQuery(trpc.runs.get.queryOptions(episode.data ? { runId: episode.data.runId } : skipToken));
  return (
    <Loaded query={episode}>
      {(ofEpisode) => <Loaded query={run}>{(ofRun) => <EpisodeView episode={ofEpisode} run={ofRun} />}</Loaded>}
    </Loaded>
  );
}

function EpisodeView({ episode, run }: { episode: Episode; run: Run }) {
  const { id, group, jobId } = episode;
  const job = useQuery(useTRPC().jobs.get.queryOptions(jobId ? { jobId } : skipToken)).data;
  const transcript = useTranscript(id);
  const { label, tone } = outcomeOf(episode, job);
  const trail = [
    { label: "Runs", href: "/" },
    { label: run.name, href: `/runs/${run.runId}` },
    ...(group.step ? [{ label: `Step ${group.step}`, href: `/runs/${run.runId}/steps/${group.step}` }] : []),
    ...(group.isHeldOut ? [{ label: "Held-out groups", href: `/runs/${run.runId}/held-out` }] : []),
  ];
  // Its advantage and its step come later, from the run. After those, nothing here can change.
  const topics = group.step ? [] : [`episode:${id}`, `run:${run.runId}`, ...(jobId ? [`job:${jobId}`] : [])];

  return (
    <>
      <PageHeader
        title={`Episode ${groupName(group)}.${episode.number}`}
        trail={trail}
        badge={<Badge tone={tone}>{label}</Badge>}
      >
        <span className="text-muted">{originOf(group, run)}</span>
      </PageHeader>
      <Live topics={topics} />
      <div className="grid items-start gap-5 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <Card title="Transcript">
          <Loaded query={transcript}>
            {(events) =>
              events.length > 0 ? (
                <Transcript
                  events={events}
                  draft={episode.draft?.seq === events.length ? episode.draft.message : null}
                />
              ) : (
                <p className="text-muted">The agent has not started.</p>
              )
            }
          </Loaded>
        </Card>
        <div className="flex min-w-0 flex-col gap-5">
          <RewardCard episode={episode} job={job} settings={run.config.reward} />
          {job && (
            <JobCard job={job}>
              {episode.sharesJob && (
                <p className="text-muted text-xs">An earlier episode submitted the same job, so it was trained once.</p>
              )}
              {job.weightsDigest && (
                <Link href={`/jobs/${job.jobId}`} className="link self-start">
                  Try or download its model
                </Link>
              )}
            </JobCard>
          )}
          {transcript.data && <FilesCard files={workspaceAfter(run.config.episode.template, transcript.data)} />}
        </div>
      </div>
    </>
  );
}
