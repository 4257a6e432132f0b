import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type ExportFormat, exportRun } from "@trainwright/exports";
import type { App } from "./app.ts";

export const exported = async (app: App, id: string, format: ExportFormat) =>
  buffer(Readable.from(await exportRun(app.db, id, format), { objectMode: false }));

/** A short run of the real nano agent, with every setting of the outer loop in use. */
export const EVERY_SETTING = {
  ...{ steps: 3, groupsPerStep: 2, groupSize: 4, seed: 1, maxStepsOffPolicy: 1 },
  ...{ tasks: ["multi-hop-2", "routing-3"], heldOutFamilies: ["triage"], heldOutEvery: 2 },
  ...{ klPenalty: 0.05, normalizeAdvantages: true, scheduler: "linear" as const, warmupSteps: 1 },
  ...{ taskWeights: ["routing=2"], favourUntied: true },
  reward: { speedWeight: 0, tokenPenalty: 0.5 },
};
