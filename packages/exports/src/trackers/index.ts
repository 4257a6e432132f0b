import type { TrackerEnv, TrackerName } from "@trainwright/services";
import { mlflow } from "./mlflow.ts";
import type { Tracker } from "./tracker.ts";
import { wandb } from "./wandb.ts";

export * from "./run-copy.ts";
export * from "./tracker.ts";

const TRACKERS: Record<TrackerName, (env: TrackerEnv) => Tracker> = { mlflow, wandb };

export const openTrackers = (names: TrackerName[], env: TrackerEnv): Record<string, Tracker> =>
  Object.fromEntries(names.map((name) => [name, TRACKERS[name](env)]));
