/** A run's data in the real MLflow, W&B's SDK and pandas. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { mean, sum } from "@trainwright/core";
import { openTrackers } from "@trainwright/exports/trackers";
import { ensureVenv, freePort, ROOT, readEnv, runProgram, succeeds } from "@trainwright/services";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished } from "vitest";
import { realTest as test } from "../support/app.ts";
import { EVERY_SETTING, exported } from "../support/exported.ts";
import { temporaryFolder } from "../support/program.ts";

const python = await ensureVenv(readEnv(), "research", ["mlflow==3.19.0", "wandb==0.32.0", "pandas==3.1.2"]);
const QUIET = { MLFLOW_DISABLE_TELEMETRY: "true", DO_NOT_TRACK: "true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" };

const READ_MLFLOW = `
import json, mlflow, sys
client = mlflow.MlflowClient(sys.argv[1])
[run] = client.search_runs([client.get_experiment_by_name("trainwright").experiment_id])
curves = {key: [[m.step, m.value] for m in client.get_metric_history(run.info.run_id, key)] for key in run.data.metrics}
print(json.dumps({"status": run.info.status, "params": run.data.params, "curves": {k: sorted(v) for k, v in curves.items()}}))`;

async function startMlflow(folder: string, port: number) {
  const args = ["server", "--port", `${port}`, "--workers", "1", "--backend-store-uri", `sqlite:///${folder}/db`];
  const env = { ...process.env, ...QUIET, PATH: `${dirname(python)}:${process.env.PATH}` };
  const server = spawn(join(dirname(python), "mlflow"), args, { cwd: folder, env, detached: true, stdio: "ignore" });
  const ended = once(server, "exit");
  async function kill() {
    if (server.signalCode === null) process.kill(-Number(server.pid), "SIGKILL");
    await ended;
  }
  onTestFinished(kill);
  await expect.poll(() => succeeds(fetch(`http://127.0.0.1:${port}/health`))).toBe(true);
  return kill;
}

const near = (value: unknown) => (Number.isFinite(value) ? expect.closeTo(Number(value), 9) : null);

test("MLflow, which is down for a while, W&B and pandas all have a run's curves", async ({ app }) => {
  const [folder, port] = [await temporaryFolder(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const kill = await startMlflow(folder, port);
  const env = { MLFLOW_TRACKING_URI: url, WANDB_MODE: "offline", WANDB_DIR: folder };
  app.startWorker({ trackers: openTrackers(["mlflow", "wandb"], env) });
  await app.workerAnswers();
  await app.db.node.updateMany({ data: { priceUsdPerHour: 2 } });
  const run = await app.launch({ ...EVERY_SETTING, steps: 6, maxStepsOffPolicy: 0 });
  const copy = () => app.db.tracking.findFirst({ where: { tracker: "mlflow" } });
  await expect.poll(async () => (await copy())?.sent).toContain("step 1");
  await kill();
  const { trackers } = await app.runEnds(run);
  expect([trackers[0], (await copy())?.sent.includes("step 6")]).toMatchObject([
    { isBehind: true, error: "It did not answer." },
    false,
  ]);
  await startMlflow(folder, port);
  await expect
    .poll(async () => (await app.api.runs.get(run)).trackers)
    .toMatchObject(Array(2).fill({ isBehind: false }));

  const rows: Record<string, string>[] = parse(await exported(app, run.runId, "csv"), { columns: true });
  const curveOf = (column: string, by = "step", among = rows.filter(({ step }) => step)) =>
    [...new Set(among.map((row) => Number(row[by])))]
      .map((step) => [
        step,
        mean(among.filter((row) => Number(row[by]) === step && row[column]).map((row) => Number(row[column]))),
      ])
      .filter(([, value]) => value !== null)
      .sort(([a], [b]) => Number(a) - Number(b))
      .map(([step, value]) => [step, near(value)]);
  const inMlflow = JSON.parse(await runProgram([python, "-c", READ_MLFLOW, url], { env: QUIET }));
  const inWandb = JSON.parse(await runProgram([python, join(import.meta.dirname, "read_wandb.py"), folder]));
  const columns = Object.keys(inMlflow.curves).filter((name) => name in (rows[0] ?? {}));
  expect(columns).toEqual(expect.arrayContaining(["reward", "post", "verbosity", "updateKl", "updateLearningRate"]));
  const heldOut = curveOf(
    "reward",
    "checkpoint",
    rows.filter(({ isHeldOut }) => isHeldOut === "true"),
  );
  for (const [name, curve] of [
    ...columns.map((name) => [name, curveOf(name)] as const),
    ["heldOutReward", heldOut] as const,
  ]) {
    const logged = inWandb.history.flatMap((row: Record<string, number>) =>
      name in row ? [[row.step, row[name]]] : [],
    );
    expect({ name, mlflow: inMlflow.curves[name], wandb: logged }).toEqual({ name, mlflow: curve, wandb: curve });
  }
  expect([inMlflow.status, inMlflow.params.klPenalty, inMlflow.curves["result/steps"]]).toEqual([
    "FINISHED",
    "0.05",
    [[0, 6]],
  ]);
  expect([inWandb.summary.status, inWandb.config.klPenalty, inWandb.summary["result/steps"]]).toEqual([
    "completed",
    0.05,
    6,
  ]);

  const file = join(folder, "run.parquet");
  writeFileSync(file, await exported(app, run.runId, "parquet"));
  const charts = JSON.parse(await runProgram([python, join(ROOT, "examples/charts.py"), file]));
  const [{ steps, families }, costs] = [await app.api.runs.curves(run), await app.api.runs.costs(run)];
  const points = (figuresOf: (point: (typeof steps)[number]) => object) =>
    steps.map((point) => ({
      step: point.step,
      ...Object.fromEntries(Object.entries(figuresOf(point)).map(([name, value]) => [name, near(value)])),
    }));
  const shares = (kind: "baseModels" | "primeRlKeys") =>
    points((point) =>
      Object.fromEntries(
        steps
          .flatMap((each) => Object.keys(each[kind]))
          .map((name) => [name, (point[kind][name] ?? 0) / point.validJobs]),
      ),
    ).filter((_, index) => steps[index]?.validJobs);
  const byFamily = (isHeldOut: boolean, key: string) =>
    families
      .filter((point) => point.isHeldOut === isHeldOut)
      .map(({ step, family, reward, post, baseline }) => ({
        [key]: step,
        family,
        reward: near(reward),
        post: near(post),
        baseline: near(baseline),
      }));
  const cost = (step: number, kind: string) =>
    (costs.steps.find((row) => row.step === step && row.kind === kind) ?? { costUsd: 0 }).costUsd;
  const groupsOf = (task: string, step: number) => sum(steps.slice(0, step).map(({ groups }) => groups?.[task] ?? 0));
  expect(charts).toEqual({
    Reward: points(({ reward, spread, idleReward }) => ({ reward, spread, idle: idleReward })),
    Components: points(({ terms }) => ({ ...terms })),
    "Hidden score": points(({ post, baseline, postCutOff }) => ({ post, baseline, postCutOff })),
    "Held-out family": byFamily(true, "checkpoint"),
    "By family": byFamily(false, "step"),
    Funnel: points(({ started, submitted, valid, trained, beatBaseline }) => ({
      started,
      submitted,
      valid,
      trained,
      beatBaseline,
    })),
    "Valid jobs": points((each) => ({
      "in the end": each.validJobs / each.scored,
      "at the first attempt": each.validAtOnce / each.scored,
    })),
    "Tokens written": points(({ writtenTokens }) => ({ writtenTokens })),
    "Base model": shares("baseModels"),
    "[prime_rl] keys": shares("primeRlKeys"),
    "Reads the baselines": points(({ usedBaselines }) => ({ share: usedBaselines })),
    "Learning rate of jobs": points(({ learningRates: rates }) => ({
      low: rates?.[0],
      median: rates?.[1],
      high: rates?.[2],
    })),
    Attempts: points(({ attempts }) => ({ attempts })),
    KL: points(({ update }) => ({ updateKl: update?.kl })),
    "Off-policy lag": points(({ lag }) => ({ lag })),
    Entropy: points(({ update }) => ({ updateEntropy: update?.entropy })),
    "Gradient norm": points(({ update }) => ({ norm: Number(update?.gradNorm) / Number(update?.tokens) })),
    "Learning rate": points(({ update }) => ({ updateLearningRate: update?.learningRate })),
    Advantage: points(({ advantageSize }) => ({ size: advantageSize })),
    "Capped tokens": points(({ update }) => ({ updateCappedShare: update?.cappedShare })),
    "KL from the start": points(({ update }) => ({ updateReferenceKl: update?.referenceKl })),
    "Groups by task": points(({ step }) =>
      Object.fromEntries(EVERY_SETTING.tasks.map((task) => [task, groupsOf(task, step) / (2 * step)])),
    ),
    "Groups with no signal": points(({ noSignal }) => ({ share: noSignal })),
    "Cost by step": points(({ step }) => ({
      nodeCostUsd: cost(step, "busy"),
      turnsCostUsd: cost(step, "llm"),
      updateCostUsd: cost(step, "update"),
    })),
  });
});
