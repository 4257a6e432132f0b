/** The outer loop's settings, and the data that comes out of a run. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { mean, sum } from "@trainwright/core";
import { openTrackers } from "@trainwright/exports/trackers";
import { ROOT } from "@trainwright/services";
import { parse } from "csv-parse/sync";
import { parquetReadObjects } from "hyparquet";
import { expect, onTestFinished } from "vitest";
import { agentTest, test } from "../support/app.ts";
import { EVERY_SETTING, exported } from "../support/exported.ts";
import { serve } from "../support/serve.ts";

agentTest("every setting acts on a run, and its exports hold what it did", async ({ app }) => {
  app.startQuickWorker();
  await expect(app.launch({ taskWeights: ["ledger=2"] })).rejects.toThrow('trains on no task or family "ledger"');
  const run = await app.launch(EVERY_SETTING);
  await app.runEnds(run);

  const rows = String(await exported(app, run.runId, "jsonl"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { events, reward, validation, quality, penalty, verbosity, ...row } of rows) {
    const turns = events.flatMap(({ tokens }: { tokens?: object }) => tokens ?? []);
    const counts = ["sampledIds", "logprobs"].map((key) => turns.flatMap((turn: never) => turn[key]).length);
    expect([...counts, row.outputTokens]).toEqual(Array(3).fill(row.writtenTokens));
    expect([verbosity, reward]).toEqual([
      -row.writtenTokens / 2000,
      expect.closeTo(0.35 * validation + 0.6 * quality + penalty + verbosity, 9),
    ]);
    expect(row.startedAt <= row.endedAt && (row.post === null || (row.trainSeconds >= 0 && row.device === "cpu"))).toBe(
      true,
    );
  }
  const [group] = rows
    .filter(({ hasSignal }) => hasSignal)
    .map(({ group, isHeldOut }) => rows.filter((row) => row.group === group && row.isHeldOut === isHeldOut));
  expect(sum(group?.map(({ advantage }) => advantage ** 2) ?? []) / 3).toBeCloseTo(1, 1);

  const { steps } = await app.api.runs.curves(run);
  expect(steps.map(({ update }) => update?.learningRate)).toEqual([0.005, 0.01, 0.005]);
  expect(steps.map(({ update }) => Math.sign(Number(update?.referenceKl)))).toEqual([0, 1, 1]);
  expect(steps.map(({ groups }) => sum(Object.values(groups ?? {})))).toEqual([2, 2, 2]);
  expect(steps.map(({ terms }) => sum(Object.values(terms ?? {})))).toEqual(
    steps.map(({ reward }) => expect.closeTo(Number(reward), 9)),
  );
  const weights = { validationWeight: 0.35, qualityWeight: 0.6, speedWeight: 0 };
  expect(await app.api.compare.whatIf({ ...run, weights })).toMatchObject({ flipCount: 0 });

  const parquet = await parquetReadObjects({ file: new Uint8Array(await exported(app, run.runId, "parquet")).buffer });
  expect(JSON.parse(JSON.stringify(parquet))).toEqual(rows.map(({ events: _, ...row }) => row));
  const [columns = []] = parse(await exported(app, run.runId, "csv"));
  const manual = readFileSync(join(ROOT, "docs/data.md"), "utf8");
  expect([columns, columns.filter((name) => !manual.includes(`\`${name}\``))]).toEqual([
    Object.keys(parquet[0] ?? {}),
    [],
  ]);
});

/** As much of MLflow as a tracker needs. `opt-in/research.test.ts` has the real one. */
async function startMlflow() {
  const state = {
    isDown: false,
    runs: 0,
    status: "",
    keys: new Set<unknown>(),
    params: [] as object[],
    metrics: [] as { key: string; value: number }[],
  };
  const server = await serve(({ url, authorization, body: given }) => {
    const body = given ?? {};
    state.keys.add(authorization);
    if (state.isDown) return new Promise<Response>(() => {});
    state.runs += Number(url.pathname.endsWith("runs/create"));
    state.status = body.status ?? state.status;
    state.params.push(...(body.params ?? []));
    state.metrics.push(...(body.metrics ?? []));
    const run = { info: { run_id: "1" }, data: { params: state.params } };
    return Response.json({ experiment: { experiment_id: "1" }, run, runs: state.runs > 0 ? [run] : [] });
  });
  onTestFinished(server.close);
  const env = { MLFLOW_TRACKING_URI: server.url, MLFLOW_TRACKING_TOKEN: "secret" };
  return { state, trackers: openTrackers(["mlflow"], env) };
}

test("a tracker that hangs delays no run, then gets each point once, and is sent no earlier run", async ({ app }) => {
  const { state, trackers } = await startMlflow();
  let stop = app.startQuickWorker();
  const earlier = await app.launch();
  await app.runEnds(earlier);
  await stop();

  state.isDown = true;
  const run = await app.launch({ steps: 2 });
  stop = app.startQuickWorker({ trackers, sweepEveryMs: 200 });
  expect((await app.runEnds(run)).trackers).toMatchObject([{ tracker: "mlflow", isBehind: true }]);
  await stop();
  state.isDown = false;
  app.startQuickWorker({ trackers, sweepEveryMs: 200 });
  await expect
    .poll(async () => (await app.api.runs.get(run)).trackers)
    .toMatchObject([{ isBehind: false, error: null }]);

  const episodes = await app.api.runs.episodes(run);
  expect(state.metrics.filter(({ key }) => key === "reward").map(({ value }) => value)).toEqual(
    [1, 2].map((step) =>
      expect.closeTo(Number(mean(episodes.filter((each) => each.step === step).map(({ reward }) => reward))), 9),
    ),
  );
  expect([state.runs, state.status, [...state.keys], (await app.api.runs.get(earlier)).trackers]).toEqual([
    1,
    "FINISHED",
    ["Bearer secret"],
    [],
  ]);
  expect(state.params).toContainEqual({ key: "reward.qualityWeight", value: "0.6" });
});
