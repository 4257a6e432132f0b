/** The two loops, as they stand now. */
import { learnsFromReward, learnsPlaybook, plural } from "@trainwright/core";
import { ArrowRight, CornerLeftUp, Cpu, PenLine, TrendingUp } from "lucide-react";
import Link from "next/link";
import { Fragment, useState } from "react";
import type { Group, Run } from "~/data/trpc.tsx";

const KNOWS_LOOPS = "knows the loops";

function stagesOf(run: Run, groups: Group[], isHalted: boolean) {
  const { runId, config, stepsDone } = run;
  const episodes = groups.flatMap((group) => group.episodes);
  const inState = (status: string) => episodes.filter((episode) => episode.status === status);
  const [writing, queued] = [inState("playing"), inState("queued")];
  // Episodes that wrote the same job share it.
  const jobs = [
    ...new Map(inState("waiting").flatMap(({ jobId, job }) => (jobId && job ? [[jobId, job.status]] : []))),
  ];
  const training = jobs.filter(([, status]) => status === "training" || status === "scoring");
  const waiting = jobs.filter(([, status]) => status === "queued");
  const ready = groups.filter(({ finished, isHeldOut }) => finished && !isHeldOut).length;
  const [episode, job] = [writing[0] ?? queued[0], (training[0] ?? waiting[0])?.[0]];
  const isLearning = learnsFromReward(config);
  return [
    {
      Icon: PenLine,
      title: "The agent writes jobs",
      text: "In each episode it is given a task, and writes a training job for a small model.",
      now: isHalted
        ? `${writing.length + queued.length} on hold`
        : `${writing.length} being written, ${queued.length} queued`,
      link: episode && { href: `/episodes/${episode.id}`, label: "Watch one" },
    },
    {
      Icon: Cpu,
      title: "Each job trains a model",
      text: "The inner loop. What the small model gains on a hidden eval is the episode's reward.",
      now: `${training.length} training, ${waiting.length} ${run.status === "paused" ? "on hold" : "queued"}`,
      link: job && { href: `/jobs/${job}`, label: "Follow one" },
    },
    {
      Icon: TrendingUp,
      title: isLearning ? "The agent learns" : "The rewards are counted",
      text: learnsPlaybook(config)
        ? "The outer loop. A writer compares better and worse episodes, and edits the agent's playbook."
        : isLearning
          ? "The outer loop. Of a group of episodes on one task, it moves towards those that earned more."
          : "This agent is only measured, so each step just gathers some groups of episodes.",
      now:
        stepsDone < config.steps
          ? `${Math.min(ready, config.groupsPerStep)} of ${plural(config.groupsPerStep, "group")} ready for step ${stepsDone + 1}`
          : "Every step is done",
      link: stepsDone > 0 && { href: `/runs/${runId}/steps/${stepsDone}`, label: "See the last" },
    },
  ];
}

/** It explains itself until the user says that it need not. */
export function Loops({ run, groups, isHalted }: { run: Run; groups: Group[]; isHalted: boolean }) {
  const [isKnown, setKnown] = useState(() => localStorage.getItem(KNOWS_LOOPS) === "true");
  function toggle(): void {
    localStorage.setItem(KNOWS_LOOPS, String(!isKnown));
    setKnown(!isKnown);
  }
  return (
    <div className="flex flex-col gap-1.5">
      <div className="grid items-center gap-1.5 md:grid-cols-[1fr_auto_1fr_auto_1fr]">
        {stagesOf(run, groups, isHalted).map(({ Icon, title, text, now, link }, index) => (
          <Fragment key={title}>
            {index > 0 && <ArrowRight aria-hidden className="mx-auto size-4 text-muted max-md:rotate-90" />}
            <div className="flex h-full flex-col gap-1 rounded-md border px-3 py-2">
              <h3 className="flex items-center gap-2 font-medium">
                <Icon aria-hidden className="size-4 text-accent" /> {title}
              </h3>
              {!isKnown && <p className="text-muted text-xs">{text}</p>}
              <p className="mt-auto flex justify-between gap-2 text-xs">
                <span>{now}</span>
                {link && (
                  <Link href={link.href} prefetch={false} className="link whitespace-nowrap">
                    {link.label}
                  </Link>
                )}
              </p>
            </div>
          </Fragment>
        ))}
      </div>
      <div className="flex items-center gap-2 text-muted text-xs">
        {learnsFromReward(run.config) && (
          <>
            <CornerLeftUp aria-hidden className="size-4 shrink-0" /> The changed agent writes the next episodes.
          </>
        )}
        <button type="button" className="link ml-auto whitespace-nowrap" onClick={toggle}>
          {isKnown ? "Explain" : "Got it"}
        </button>
      </div>
    </div>
  );
}
