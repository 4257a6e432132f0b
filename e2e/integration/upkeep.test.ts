/** Disks, old weights, backups and upgrades. */

import { createWriteStream, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { DEFAULT_INSTRUCTIONS, strategyOf, turnsIn } from "@trainwright/core";
import { digestOf, findJobs, loadHistory, pruneRun } from "@trainwright/db";
import { backUp, restore } from "@trainwright/db/backup";
import { applyMigrations, readMigrations, withPg } from "@trainwright/db/migrate";
import { exportRun, type ModelFolder } from "@trainwright/exports";
import { MIGRATIONS, readEnv, sandboxPrograms } from "@trainwright/services";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { expect } from "vitest";
import { type App, agentTest, openApp, test } from "../support/app.ts";
import { runtimePython } from "../support/machine.ts";
import { startServer, temporaryFolder } from "../support/program.ts";
import { RUNTIME_TOKEN, type Runtimes } from "../support/runtimes.ts";
import { emptyDatabase } from "../support/stores.ts";
import FORMAT_2 from "./fixtures/format-2-results.json" with { type: "json" };

const FIRST_SCHEMA = join(import.meta.dirname, "fixtures/first-schema.gz");

/** Exports have since gained columns at their end, and token ids. */
const untilAdded = <T>(cells: T[], names: string[]) => cells.slice(0, names.indexOf("verbosity"));
const asInFormat2 = {
  csv(file: string) {
    const rows = parse(file);
    return stringify(rows.map((row) => untilAdded(row, rows[0] ?? [])));
  },
  jsonl: (file: string) =>
    file.replace(/^.+$/gm, (line) => {
      const { events, ...row } = JSON.parse(line, (key, value) => (key === "tokens" ? undefined : value));
      return JSON.stringify({ ...Object.fromEntries(untilAdded(Object.entries(row), Object.keys(row))), events });
    }),
};

async function restored(file: string, runtimes: Runtimes): Promise<App> {
  const url = await emptyDatabase();
  await restore(url, file, MIGRATIONS);
  return openApp(url, runtimes);
}

test("a runtime's full disk pauses the run with a message, and costs no episode", async ({ app }) => {
  const [programs, python] = [await sandboxPrograms(readEnv()), await runtimePython()];
  const policyUrl = await startServer({
    command: (port, folder) => [
      ...([programs.bwrap, "--dev-bind", "/", "/", "--size", "4096", "--tmpfs", folder, python] as const),
      ...["-m", "trainwright_runtime", "--device=cpu", `--port=${port}`, `--cache=${folder}`],
    ],
    health: "/health",
    // A fork of the warm Python would not see the small disk.
    env: { RUNTIME_TOKEN, WARM_PYTHON: "" },
  });
  const stop = app.startWorker({ policyUrl });
  const run = await app.launch({ episode: { maxTurns: 1 } });
  expect((await app.runEnds(run, "paused")).pauseReason).toMatch(/^A disk is full.*No space left/);
  await stop();

  const stopAgain = app.startWorker({
    disk: { folders: [await temporaryFolder()], minFreeBytes: Number.POSITIVE_INFINITY },
  });
  await app.bus.queues.get("playEpisode").pause();
  await app.api.runs.resume(run);
  expect((await app.runEnds(run, "paused")).pauseReason).toContain("is nearly full");
  await stopAgain();

  await app.bus.queues.get("playEpisode").resume();
  app.startWorker();
  await app.api.runs.resume(run);
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 2 }]);
});

test("pruning keeps the recent, the regular, the best and the forked, and a backup brings all of it back", async ({
  app,
}) => {
  app.startQuickWorker();
  const run = await app.launch({ seed: 3, steps: 7, groupSize: 2, maxStepsOffPolicy: 0 });
  await app.runEnds(run);
  const { steps, config } = await app.api.runs.get(run);
  // With no lag, step N was played by checkpoint N - 1.
  const best = steps.toSorted((a, b) => Number(b.reward) - Number(a.reward)).map(({ step }) => step - 1)[0];
  const forked = best === 1 ? 2 : 1;
  await app.bus.queues.get("playEpisode").pause();
  const fork = await app.launch({}, { ...run, step: forked });
  const [jobsBefore, bytesBefore] = [await app.api.runs.jobs(run), await app.db.chunk.count()];

  const configJson = JSON.stringify({ ...config, keep: { recentSteps: 1, everySteps: 4 } });
  await app.db.run.update({ where: { id: run.runId }, data: { configJson } });
  await pruneRun(app.db, run.runId);
  expect(new Set((await app.api.runs.get(run)).checkpoints)).toEqual(new Set([0, forked, 4, best, 7]));
  const recent = (await app.api.runs.episodes(run)).filter(({ step }) => step === 7).map(({ jobId }) => jobId);
  const trained = jobsBefore.filter(({ status }) => status === "succeeded");
  const bestJob = trained.toSorted((a, b) => Number(b.post) - Number(a.post))[0];
  const wanted = trained.filter((job) => job === bestJob || recent.includes(job.jobId));
  const jobs = await app.api.runs.jobs(run);
  expect(jobs.filter(({ weightsDigest }) => weightsDigest)).toEqual(wanted);
  expect([wanted.length < trained.length, (await app.db.chunk.count()) < bytesBefore]).toEqual([true, true]);
  expect(jobs.map(({ post }) => post)).toEqual(jobsBefore.map(({ post }) => post));

  const digests = ({ files }: ModelFolder) => Object.values(files).map(digestOf);
  const contentsOf = async (of: App) => [
    (await of.api.runs.get(run)).config,
    await of.db.ledgerEntry.findMany({ where: run, orderBy: { id: "asc" } }),
    (await text(Readable.from(await exportRun(of.db, run.runId, "jsonl")))).split("\n"),
    digests(await of.agentOf(fork.runId, 0)),
    digests(await of.modelOf(String(bestJob?.jobId))),
  ];
  const [contents, file] = [await contentsOf(app), join(await temporaryFolder(), "backup")];
  await backUp(app.databaseUrl, createWriteStream(file));
  const copy = await restored(file, app.runtimes);
  expect(await contentsOf(copy)).toEqual(contents);
  expect((await copy.api.runs.get(fork)).status).toBe("paused");
  await expect(restore(app.databaseUrl, file, MIGRATIONS)).rejects.toThrow("runs or tasks here already");
});

agentTest("data from the first schema opens whole, and its agent trains on", async ({ runtimes }) => {
  const app = await restored(FIRST_SCHEMA, runtimes);
  const [{ runId = "" } = {}] = await app.api.runs.list();
  const run = await app.api.runs.get({ runId });
  expect(run).toMatchObject({ name: "From the first schema", status: "completed", costUsd: 0, checkpoints: [0, 1] });
  const episodes = await app.api.runs.episodes({ runId });
  expect(episodes.map(({ reward }) => reward)).toEqual([0.6664178082191781, 0.39049999999999996, 0]);
  for (const { episodeId, jobId, ...migrated } of episodes) {
    const files = jobId ? (await app.api.jobs.get({ jobId })).files : null;
    const strategy = strategyOf(await app.api.episodes.events({ episodeId }), files);
    const writtenTokens = turnsIn(await loadHistory(app.db, episodeId)).flatMap(({ sampledIds }) => sampledIds).length;
    expect(migrated).toMatchObject({ ...strategy, writtenTokens, verbosity: 0 });
  }
  expect(await app.api.runs.transitions({ runId })).toMatchObject([{ status: "running" }, { status: "completed" }]);
  expect((await app.api.episodes.events({ episodeId: String(episodes[0]?.episodeId) })).at(-1)).toMatchObject({
    kind: "ended",
  });
  expect(await app.api.tasks.get({ name: "people" })).toMatchObject({ labels: ["Ana", "Ben"] });
  expect(await text(Readable.from(await exportRun(app.db, runId, "md")))).toContain("Nodes, busy");

  app.startQuickWorker();
  const fork = await app.api.runs.launch({ config: run.config, from: { runId, step: 1 } });
  expect((await app.runEnds(fork)).stepsDone).toBe(1);
});

agentTest("a backup of format 1 opens whole, resumes and forks", async ({ runtimes }) => {
  const app = await restored(join(FIRST_SCHEMA, "../format-1.gz"), runtimes);
  const [api, local, paused] = await Promise.all((await app.api.runs.list()).map((run) => app.api.runs.get(run)));
  const asItRan = {
    jobMethods: [],
    agent: { thinking: false },
    episode: { brief: "nano", instructions: DEFAULT_INSTRUCTIONS },
  };
  for (const run of [api, local, paused]) expect(run?.config).toMatchObject(asItRan);
  expect([api?.config.agent.model, local?.config.agent.model]).toEqual(["openai:some-model", "Qwen/Qwen3-1.7B"]);
  expect(paused).toMatchObject({ pauseCause: "user", checkpoints: [0, 1], steps: [{ reward: 0.3604722400282649 }] });
  expect(await app.api.tasks.get({ name: "people" })).toMatchObject({ labels: ["Ana", "Ben"] });
  const [trained] = (await findJobs(app.db, {})).sort((a, b) => Number(b.post) - Number(a.post));
  expect((await app.api.jobs.get({ jobId: String(trained?.id) })).change).toMatchObject({
    items: 100,
    change: expect.closeTo(Number(trained?.post) - Number(trained?.pre), 9),
  });

  app.startQuickWorker();
  const run = { runId: String(paused?.runId) };
  await app.api.runs.resume(run);
  const { config, steps } = await app.runEnds(run);
  expect(steps).toMatchObject([{ reward: 0.3604722400282649 }, { episodes: 3 }]);
  const fork = await app.api.runs.launch({ config: { ...config, steps: 1 }, from: { ...run, step: 1 } });
  expect((await app.runEnds(fork)).steps).toMatchObject([{ episodes: 3 }]);
});

agentTest(
  "results, a study and a suite from format 2 give the exports, weights and predictions that they gave then",
  async ({ runtimes }) => {
    const app = await restored(join(FIRST_SCHEMA, "../format-2-results.gz"), runtimes);
    for (const { id, format, sha256 } of FORMAT_2.exports)
      expect(
        digestOf(asInFormat2[format as "csv"](await text(Readable.from(await exportRun(app.db, id, format as "csv"))))),
      ).toBe(sha256);
    const [{ entries = [], baselines = [] } = {}] = await app.api.leaderboards();
    expect([...entries, ...baselines].map(({ reward }) => reward)).toEqual(
      FORMAT_2.rewards.map((each) => expect.closeTo(each, 12)),
    );

    app.startWorker();
    for (const { runId, result, systemPrompt, file, sha256, inputs, predictions } of FORMAT_2.results) {
      expect((await app.api.runs.get({ runId })).result).toEqual(result);
      await app.api.runs.delete({ runId });
      const { files } = await app.modelOf(result.jobId);
      expect([digestOf(files[file] as Buffer), JSON.parse(String(files["trainwright.json"])).systemPrompt]).toEqual([
        sha256,
        systemPrompt,
      ]);
      expect(await app.api.jobs.predict({ jobId: result.jobId, inputs })).toEqual(
        predictions.map(({ prediction, confidence }) => ({ prediction, confidence: expect.closeTo(confidence, 2) })),
      );
    }
    expect(await app.api.models.list()).toMatchObject(
      ["commas", "people"].map((name) => ({ name, version: 1, isLive: true })),
    );
  },
);

test("an older release's graded scores come back from the eval's items, and its task keeps its prompt", async () => {
  const [url, all] = [await emptyDatabase(), await readMigrations(MIGRATIONS)];
  const items = gzipSync(JSON.stringify([0.25, 1].map((score, index) => ({ index, score }))));
  const { rows } = await withPg(url, async (client) => {
    await client.query("BEGIN; CREATE SCHEMA older; SET LOCAL search_path = older");
    await applyMigrations(client, new Map([...all].filter(([name]) => name < "20261231")));
    await client.query(
      `INSERT INTO "Baseline" (model, revision, task, "evalVersion", score, "cutOffShare", marks, items) VALUES ('', '', '', '', 0.625, 0, '01-', $1)`,
      [items],
    );
    const source = JSON.stringify({ scorer: { kind: "exact" }, labels: ["Food, drink", "Travel"] });
    await client.query(`INSERT INTO "TaskSource" (name, kind, source, digest) VALUES ('old', 'labelled', $1, '')`, [
      source,
    ]);
    await applyMigrations(client, all);
    return client.query(`SELECT "itemScoresJson", source::json->>'systemPrompt' AS prompt FROM "Eval", "Dataset"`);
  });
  expect(rows).toEqual([{ itemScoresJson: "[0.25,1,null]", prompt: "Reply with one of: Food, drink, Travel." }]);
});

test("a restore brings back no token, and keeps those of its new home", async ({ app }) => {
  const file = join(await temporaryFolder(), "backup");
  await app.api.tokens.create({ name: "revoked" });
  await backUp(app.databaseUrl, createWriteStream(file));
  await app.api.tokens.revoke({ name: "revoked" });
  await app.api.tokens.create({ name: "new" });
  await restore(app.databaseUrl, file, MIGRATIONS);
  // The tests' connections keep prepared statements, which name the types that the restore has replaced.
  await app.db.$disconnect();
  expect(await app.api.tokens.list()).toMatchObject([{ name: "new" }]);
});

test("a damaged backup is refused, and leaves the database as it was", async ({ app }) => {
  const [file, whole] = [join(await temporaryFolder(), "backup"), readFileSync(FIRST_SCHEMA)];
  const baselines = await app.db.eval.count();
  for (const bytes of [whole.subarray(0, whole.length - 20), Buffer.from("input,answer\n"), Buffer.alloc(0)]) {
    writeFileSync(file, bytes);
    await expect(restore(app.databaseUrl, file, MIGRATIONS)).rejects.toMatchObject({ name: "InputError" });
  }
  await expect(restore(app.databaseUrl, `${file}.absent`, MIGRATIONS)).rejects.toThrow("ENOENT");
  expect([await app.db.run.count(), await app.db.eval.count()]).toEqual([0, baselines]);
});
