"use client";
import { skipToken, useQuery } from "@tanstack/react-query";
import { agentOf, formatCost, workspaceAfter } from "@trainwright/core";
import Link from "next/link";
import { createSerializer, parseAsBoolean, parseAsString, useQueryStates } from "nuqs";
import { Live } from "~/data/live.tsx";
import { type Episode, type Run, useTRPC } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { ButtonLink } from "~/ui/button.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { Stepper } from "~/ui/stepper.tsx";
import { episodesHref, parseFilters, searchOf } from "../episodes/filters.ts";
import { FilesCard } from "../job/files-card.tsx";
import { JobCard } from "../job/job-card.tsx";
import { LogCard } from "../job/log-card.tsx";
import { RolloutsCard } from "../job/rollouts-card.tsx";
import { groupName, originOf } from "../step/group-names.ts";
import { LabCard } from "./lab-card.tsx";
import { outcomeOf } from "./outcome.ts";
import { PlantedCard } from "./planted-card.tsx";
import { RewardCard } from "./reward-card.tsx";
import { TranscriptCard } from "./transcript-card.tsx";
import { type LiveTranscript, useTranscript } from "./use-transcript.ts";

/** These carry over, so that one thing can be followed from episode to episode. */
const VIEW = { raw: parseAsBoolean.withDefault(false), file: parseAsString, among: parseAsString };

export function EpisodePage({ episodeId }: { episodeId: string }) {
  const trpc = useTRPC();
  const episode = useQuery(trpc.episodes.get.queryOptions({ episodeId }));
  const run = useQuery(trpc.runs.get.queryOptions(episode.data ? { runId: episode.data.runId } : skipToken));
  const transcript = useTranscript(episodeId);
  return (
    <Loaded query={episode}>
      {(ofEpisode) => (
        <Loaded query={run}>
          {(ofRun) => <EpisodeView episode={ofEpisode} run={ofRun} transcript={transcript} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function EpisodeView({ episode, run, transcript }: { episode: Episode; run: Run; transcript: LiveTranscript }) {
  const { id, group, jobId, pilotId } = episode;
  const job = useQuery(useTRPC().jobs.get.queryOptions(jobId ? { jobId } : skipToken)).data;
  const { label, tone } = outcomeOf(episode, job);
  const { isOutside } = agentOf(run.config.agent.model);
  const [view] = useQueryStates(VIEW);
  const filters = view.among === null ? null : parseFilters(view.among);
  const search = filters ? { ...searchOf(run.runId, filters), episodeId: id } : skipToken;
  const found = useQuery(useTRPC().episodes.neighbours.queryOptions(search, { meta: { isLive: false } })).data;
  const { previousId = null, nextId = null } = (filters ? found : episode) ?? {};
  const hrefOf = (other: string | null) => other && createSerializer(VIEW)(`/episodes/${other}`, view);
  const trail = [
    { label: "Runs", href: "/" },
    { label: run.name, href: `/runs/${run.runId}` },
    ...(group.step ? [{ label: `Step ${group.step}`, href: `/runs/${run.runId}/steps/${group.step}` }] : []),
    ...(group.isHeldOut ? [{ label: "Held-out groups", href: `/runs/${run.runId}/held-out` }] : []),
  ];
  // Its advantage and its step come later, from the run, as does what was planted. After those, nothing here can change.
  const isSettled = group.step && episode.status === "scored" && (!episode.scale || episode.planted);
  const jobTopics = [jobId ?? [], pilotId ?? []].flat().map((each) => `job:${each}`);
  const topics = isSettled ? [`deleted:${run.runId}`] : [`episode:${id}`, `run:${run.runId}`, ...jobTopics];

  return (
    <>
      <PageHeader
        title={`Episode ${groupName(group)}.${episode.number}`}
        trail={trail}
        badge={<Badge tone={tone}>{label}</Badge>}
      >
        {isOutside && <Badge tone="warn">played from outside</Badge>}
        <span className="text-muted">
          {originOf(group, run)} · {formatCost(isOutside ? null : episode.cost.turnsUsd)} for turns,{" "}
          {formatCost(episode.cost.jobUsd)} for its job
        </span>
        {filters && <ButtonLink href={episodesHref(run.runId, filters)}>Back to the results</ButtonLink>}
        <Stepper previous={hrefOf(previousId)} next={hrefOf(nextId)} />
      </PageHeader>
      <Live topics={topics} />
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <TranscriptCard episode={episode} config={run.config} transcript={transcript} />
        <div className="flex min-w-0 flex-col gap-4">
          <RewardCard episode={episode} job={job} settings={run.config.reward} />
          {episode.scale && <PlantedCard episode={episode} />}
          {transcript.events && <LabCard events={transcript.events} />}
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
        </div>
      </div>
      {job && <RolloutsCard steps={job.steps} />}
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        {transcript.events && <FilesCard files={workspaceAfter(run.config.episode.template, transcript.events)} />}
        {job && <LogCard job={job} />}
      </div>
    </>
  );
}
