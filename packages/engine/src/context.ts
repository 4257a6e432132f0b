import type { AgentServices } from "@trainwright/agents";
import type { Pool } from "@trainwright/compute";
import type { RetryPolicy } from "@trainwright/core";
import type { Tracker } from "@trainwright/exports/trackers";
import type { Sandbox } from "@trainwright/harness";
import type { Bus } from "@trainwright/queue";
import type { Draw, Drawn, PlayTaskset } from "@trainwright/tasks";
import type { Logger } from "pino";

/** About two minutes in all: long enough for a runtime to restart. */
export const DEFAULT_RETRY: RetryPolicy = { maxFailures: 8, firstDelayMs: 1000 };

export interface Engine extends AgentServices {
  bus: Bus;
  log: Logger;
  sandbox: Sandbox;
  reasoningGym(draw: Draw): Promise<Drawn>;
  verifiers: PlayTaskset;
  pool: Pool;
  webhook: { url?: string; stallSeconds: number };
  /** Those that are turned on, by name. */
  trackers: Record<string, Tracker>;
  disk: { folders: string[]; minFreeBytes: number };
  retry: RetryPolicy;
  codeVersion: string;
  /** Aborts when this worker is stopping. */
  stopping: AbortSignal;
}
