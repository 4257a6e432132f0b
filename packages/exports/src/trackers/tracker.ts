import type { RunStatus } from "@trainwright/db";

/** Figures that were measured together. */
export interface Point {
  /** Names it among its run's points. */
  key: string;
  step: number;
  /** In milliseconds since 1970. It is the same at every try. */
  time: number;
  figures: Record<string, number>;
}

/** All that a tracker is told of a run. It has no transcript, item or file. */
export interface RunCopy {
  runId: string;
  name: string;
  studyId: string | null;
  status: RunStatus;
  startedAt: number;
  endedAt: number | null;
  /** By path. */
  settings: Record<string, string | number | boolean>;
  points: Point[];
  /** Empty while the run is going. */
  result: { figures: Record<string, number>; text: string };
}

/** A copy of runs in someone else's system. */
export interface Tracker {
  /** The least time between two sends for a run that is going. */
  restMs: number;
  /** Brings the copy up to date, and may be repeated. `sent` has the keys of the points that it was given before. */
  send(run: RunCopy, sent: string[], signal: AbortSignal): Promise<{ url: string | null; sent: string[] }>;
}
