/** What each JSON column holds. Nothing else turns one into a value, or a value into one. */
import { gunzipSync, gzipSync } from "node:zlib";
import {
  type Breakdown,
  type Confusion,
  type EpisodeEvent,
  type EvalItem,
  type Files,
  fromStoredConfig,
  type InstanceReport,
  type ItemScores,
  type JobConfig,
  type JobStepReport,
  type Line,
  type Link,
  type Message,
  type ModelFacts,
  type Progress,
  type RawTurn,
  type Revision,
  type StudyPlan,
  storedListPrices,
  type TaskSummary,
  type TurnTokens,
  toStoredConfig,
  type UpdateMetrics,
  type WorkerReply,
  WorkerRequest,
} from "@trainwright/core";
import type { Prisma } from "./generated/client.ts";
import type { Conversation } from "./store/demonstrations.ts";
import type { Draft } from "./store/episodes.ts";
import type { TrialResult } from "./store/trials.ts";

/** For a column named …Json. It is text, because jsonb refuses the NULs and lone surrogates that models write. */
function text<T>() {
  return {
    encode: (value: T): string => JSON.stringify(value),
    decode: <Stored extends string | null>(stored: Stored): Stored extends string ? T : null =>
      JSON.parse(stored ?? "null"),
  };
}

function jsonb<T>() {
  return {
    encode: (value: T) => value as Prisma.InputJsonValue,
    decode: (stored: Prisma.JsonValue) => stored as T | null,
  };
}

function gzipped<T>() {
  return {
    encode: (value: T): Uint8Array<ArrayBuffer> => new Uint8Array(gzipSync(JSON.stringify(value))),
    decode: (stored: Uint8Array | null): T | null => stored && JSON.parse(String(gunzipSync(stored))),
  };
}

export const COLUMNS = {
  run: {
    config: { encode: toStoredConfig, decode: fromStoredConfig, decodeListPrices: storedListPrices },
    taskVersions: jsonb<Record<string, string>>(),
    modelFacts: jsonb<Record<string, ModelFacts>>(),
    links: text<Link[]>(),
  },
  study: { plan: text<StudyPlan>() },
  step: { metrics: jsonb<UpdateMetrics>() },
  playbook: { lines: text<Line[]>() },
  revision: { request: text<string>(), state: text<Revision>() },
  demonstration: { conversation: text<Conversation>() },
  episode: { draft: text<Draft>(), report: text<InstanceReport>() },
  episodeEvent: { event: text<EpisodeEvent>(), tokens: jsonb<TurnTokens>(), raw: text<RawTurn>() },
  job: { files: text<Files>(), config: text<JobConfig>(), errors: text<string[]>() },
  eval: {
    itemScores: text<ItemScores>(),
    breakdown: text<Breakdown>(),
    confusion: text<Confusion>(),
    mistakes: text<Message[][]>(),
    items: gzipped<EvalItem[]>(),
  },
  jobStep: { report: text<JobStepReport>() },
  jobLogEntry: { text: text<string>() },
  dataset: { summaries: text<TaskSummary[]>() },
  trial: { input: text<string>(), result: text<TrialResult>() },
  lease: { progress: text<Progress>() },
  workerRequest: {
    input: { ...text<WorkerRequest>(), decode: (stored: string) => WorkerRequest.parse(JSON.parse(stored)) },
    result: text<WorkerReply>(),
  },
};
