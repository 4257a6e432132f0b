/** MLflow's REST API. Logging a metric again with the same step, time and value adds nothing. */
import type { RunStatus } from "@trainwright/db";
import type { TrackerEnv } from "@trainwright/services";
import { z } from "zod";
import type { RunCopy, Tracker } from "./tracker.ts";

const TIMEOUT_MS = 10_000;
const LIMITS = { params: 100, metrics: 1000, paramChars: 6000, tagChars: 5000 };
const ID_TAG = "trainwright.runId";
const STATUSES: Record<RunStatus, string> = {
  running: "RUNNING",
  paused: "SCHEDULED",
  completed: "FINISHED",
  cancelled: "KILLED",
};

const Run = z.object({
  info: z.object({ run_id: z.string() }),
  data: z.object({ params: z.array(z.object({ key: z.string() })).default([]) }).prefault({}),
});
const Experiment = z.object({ experiment_id: z.string() });

type Call = (route: string, body?: object) => Promise<unknown>;

function caller(env: TrackerEnv, signal: AbortSignal): Call {
  const login = `${env.MLFLOW_TRACKING_USERNAME}:${env.MLFLOW_TRACKING_PASSWORD}`;
  const authorization = env.MLFLOW_TRACKING_USERNAME
    ? `Basic ${Buffer.from(login).toString("base64")}`
    : env.MLFLOW_TRACKING_TOKEN && `Bearer ${env.MLFLOW_TRACKING_TOKEN}`;
  return async (route, body) => {
    const response = await fetch(`${addressOf(env)}/api/2.0/mlflow/${route}`, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
      redirect: "error",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch(() => {
      throw new Error("It did not answer.");
    });
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    if (!body && text.includes("RESOURCE_DOES_NOT_EXIST")) return null;
    throw new Error(`It answered ${response.status}: ${text.slice(0, 300)}`);
  };
}

const addressOf = (env: TrackerEnv) => env.MLFLOW_TRACKING_URI?.replace(/\/$/, "");

async function experimentNamed(call: Call, name: string): Promise<string> {
  const found = await call(`experiments/get-by-name?${new URLSearchParams({ experiment_name: name })}`);
  const experiment = found ? Reflect.get(found, "experiment") : await call("experiments/create", { name });
  return Experiment.parse(experiment).experiment_id;
}

/** It is found by a tag, so that a reply which is lost cannot lead to two. */
async function openRun(call: Call, experiment_id: string, { runId, name, studyId, startedAt }: RunCopy) {
  const search = { experiment_ids: [experiment_id], filter: `tags.\`${ID_TAG}\` = '${runId}'`, run_view_type: "ALL" };
  const [found] = z.object({ runs: z.array(Run).default([]) }).parse(await call("runs/search", search)).runs;
  if (found) return found;
  const tags = [{ key: ID_TAG, value: runId }, ...(studyId ? [{ key: "trainwright.studyId", value: studyId }] : [])];
  const created = await call("runs/create", { experiment_id, run_name: name, start_time: startedAt, tags });
  return z.object({ run: Run }).parse(created).run;
}

export const mlflow = (env: TrackerEnv): Tracker => ({
  restMs: 1000,
  async send(run, sent, signal) {
    const call = caller(env, signal);
    const experiment = await experimentNamed(call, env.MLFLOW_EXPERIMENT_NAME ?? "trainwright");
    const {
      info: { run_id },
      data,
    } = await openRun(call, experiment, run);

    // A parameter cannot be changed, and a resumed run's budget can.
    const params = Object.entries(run.settings)
      .filter(([key]) => !data.params.some((param) => param.key === key) && /^[\w.\- /]+$/.test(key))
      .map(([key, value]) => ({ key, value: String(value).slice(0, LIMITS.paramChars) }));
    // With no parameters it is new, as on another server, and has none of what was sent.
    const due = run.points.filter(({ key }) => data.params.length === 0 || !sent.includes(key));
    const result = Object.entries(run.result.figures).map(([name, value]) => [`result/${name}`, value]);
    const last = { step: 0, time: run.endedAt ?? Date.now(), figures: Object.fromEntries(result) };
    const metrics = [...due, last].flatMap(({ step, time, figures }) =>
      Object.entries(figures).map(([key, value]) => ({ key, value, step, timestamp: time })),
    );
    for (const [kind, all] of [
      ["metrics", metrics],
      ["params", params],
    ] as const) {
      for (let from = 0; from < all.length; from += LIMITS[kind])
        await call("runs/log-batch", { run_id, [kind]: all.slice(from, from + LIMITS[kind]) });
    }
    const note = { run_id, key: "mlflow.note.content", value: run.result.text.slice(0, LIMITS.tagChars) };
    if (note.value) await call("runs/set-tag", note);
    await call("runs/update", {
      run_id,
      status: STATUSES[run.status],
      run_name: run.name,
      end_time: run.endedAt ?? undefined,
    });
    return {
      url: `${addressOf(env)}/#/experiments/${experiment}/runs/${run_id}`,
      sent: run.points.map(({ key }) => key),
    };
  },
});
