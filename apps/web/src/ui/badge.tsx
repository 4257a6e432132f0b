import type { EpisodeStatus, JobStatus, RunStatus } from "@trainwright/db";
import clsx from "clsx";
import type { ReactNode } from "react";
import { TONES, type Tone } from "./tone.ts";

const STATUS_TONES: Record<RunStatus | EpisodeStatus | JobStatus, Tone> = {
  queued: "neutral",
  running: "active",
  playing: "active",
  waiting: "active",
  training: "active",
  scoring: "active",
  paused: "warn",
  invalid: "warn",
  completed: "good",
  succeeded: "good",
  scored: "good",
  crashed: "bad",
  errored: "bad",
  cancelled: "neutral",
};

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className={clsx("whitespace-nowrap rounded-full px-2 py-0.5 font-medium text-xs", TONES[tone])}>
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: keyof typeof STATUS_TONES }) {
  return <Badge tone={STATUS_TONES[status]}>{status}</Badge>;
}
