/** Trackers' usual variables give an address and a key. Only TRAINWRIGHT_TRACKERS turns one on. */
import { resolve } from "node:path";
import { InputError } from "@trainwright/core";
import { z } from "zod";

const NAMES = ["mlflow", "wandb"] as const;
export type TrackerName = (typeof NAMES)[number];

/** A shell may have these for other programs, so they are checked only for a tracker that is named. */
const text = z.string().optional();

export const TrackerEnv = z.object({
  TRAINWRIGHT_TRACKERS: text,
  MLFLOW_TRACKING_URI: text,
  MLFLOW_TRACKING_TOKEN: text,
  MLFLOW_TRACKING_USERNAME: text,
  MLFLOW_TRACKING_PASSWORD: text,
  MLFLOW_EXPERIMENT_NAME: text,
  WANDB_API_KEY: text,
  WANDB_BASE_URL: text,
  WANDB_ENTITY: text,
  WANDB_PROJECT: text,
  WANDB_MODE: text,
  WANDB_DIR: text.transform((path) => path && resolve(path)),
});
export type TrackerEnv = Partial<z.infer<typeof TrackerEnv>>;

/** Throws if one is unknown, or lacks what it needs. */
export function namedTrackers(env: TrackerEnv): TrackerName[] {
  const names = (env.TRAINWRIGHT_TRACKERS ?? "")
    .toLowerCase()
    .split(/[,\s]+/)
    .filter(Boolean);
  const unknown = names.find((name) => !NAMES.some((known) => known === name));
  if (unknown)
    throw new InputError(`TRAINWRIGHT_TRACKERS names "${unknown}". The trackers are ${NAMES.join(" and ")}.`);
  if (names.includes("mlflow") && !/^https?:\/\/[^@]+$/.test(env.MLFLOW_TRACKING_URI ?? ""))
    throw new InputError(
      "The tracker mlflow needs MLFLOW_TRACKING_URI: a server's http:// or https:// URL, with no password. `mlflow server` starts one.",
    );
  return NAMES.filter((name) => names.includes(name));
}
