import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type RunConfigInput, scoredCount, skippedIn } from "@trainwright/core";
import { itemScoresOf } from "@trainwright/db";
import { backUp, restore } from "@trainwright/db/backup";
import { exportRun } from "@trainwright/exports";
import { MIGRATIONS } from "@trainwright/services";
import { findTask } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { writeFiles } from "../../apps/cli/src/write-files.ts";
import { type App, realTest, test } from "../support/app.ts";
import { startChatApi } from "../support/chat-api.ts";
import { PEOPLE_CSV, TASK } from "../support/jobs.ts";
import { repliesByModelCard } from "../support/model-card.ts";
import { temporaryFolder } from "../support/program.ts";
import { emptyDatabase } from "../support/stores.ts";

const PRICES = { inputPriceUsdPerMillion: 1, outputPriceUsdPerMillion: 10 };
/** What each of the scripted API's replies costs at those prices. */
const CALL_USD = 0.002;

const addTask = (app: App, settings = {}) =>
  app.api.tasks.add({
    name: "people",
    fileBase64: Buffer.from(PEOPLE_CSV).toString("base64"),
    baseModels: ["nano-large"],
    ...settings,
  });

const search = (app: App, config: RunConfigInput) =>
  app.api.runs.launch({ config: { mode: "tune", tasks: ["people"], ...config } });

async function resultOf(app: App, run: { runId: string }) {
  return app.api.jobs.get({ jobId: String((await app.runEnds(run)).result?.jobId) });
}

const classifying = async (app: App, model: string) => ({
  ...(await findTask(app.db, "people")).referenceJob,
  "job.toml": `base_model = "${model}"\n[train]\nmethod = "classify"\n`,
});

realTest(
  "with minutes, the best of all wins, beside its baselines, though one model cannot be had",
  async ({ app }) => {
    const api = await startChatApi(() => ({ text: ["Ana"] }));
    onTestFinished(api.close);
    const { hidden } = await addTask(app);
    app.startQuickWorker();
    const compare = { model: "openai:model", baseUrl: api.url, ...PRICES };
    const run = await search(app, {
      baseModels: ["nano-small", "missing"],
      tune: { minutes: 60, encoder: "nano-large", compare },
    });
    const result = await resultOf(app, run);

    expect(await app.api.runs.jobs(run)).toMatchObject([
      { baseModel: "tfidf", status: "succeeded", post: 1, split: "selection", isResult: true },
      { baseModel: "nano-large", method: "classify", status: "succeeded" },
      { baseModel: "nano-small", method: "sft", status: "succeeded", pre: null },
      { status: "errored", errors: [expect.stringContaining('no model "missing"')] },
    ]);
    expect(result.evals).toMatchObject([
      { kind: "model", items: hidden, macroF1: 1, costPer1000Usd: 0 },
      { kind: "majority", score: result.majorityBaseline },
      { kind: "untrained", name: "nano-small, untrained", score: 0 },
      { kind: "api", costPer1000Usd: expect.closeTo(1000 * CALL_USD, 9) },
    ]);
    expect(result.verdict).toMatchObject({ outcome: "better", items: hidden });
    expect(await app.db.eval.count({ where: { name: "nano-small, untrained", taskId: { not: TASK.name } } })).toBe(1);
    expect((await app.api.runs.costs(run)).kinds).toContainEqual(
      expect.objectContaining({ kind: "eval", costUsd: expect.closeTo(hidden * CALL_USD, 9) }),
    );

    expect(await app.api.runs.list()).toMatchObject([
      { result: { jobId: result.jobId, method: "classify", score: 1 } },
    ]);
    expect(await app.api.tasks.models({ name: "people" })).toMatchObject([{ jobId: result.jobId }]);
    for (const format of ["md", "csv", "jsonl"] as const)
      expect(await text(Readable.from(await exportRun(app.db, run.runId, format)))).toContain("the majority answer");

    // Its ledger holds a kind that a migration added.
    const file = join(await temporaryFolder(), "backup");
    await backUp(app.databaseUrl, createWriteStream(file));
    expect(await restore(await emptyDatabase(), file, MIGRATIONS)).toMatchObject({ Eval: await app.db.eval.count() });
  },
);

realTest("where only a language model will do, it is the result, at its best point", async ({ app }) => {
  await addTask(app);
  app.startWorker();
  const run = await search(app, { tune: { only: "language-model" } });
  const [result, jobs] = [await resultOf(app, run), await app.api.runs.jobs(run)];
  expect(result).toMatchObject({ method: "sft", pre: 0, verdict: { baseline: "TF-IDF with a linear model" } });
  const log = (await app.api.jobs.log({ jobId: String(jobs[1]?.jobId) })).map(({ text }) => text).join();
  const scores = [...log.matchAll(/it scores (\d\.\d\d)/g)].map(([, score]) => Number(score));
  expect(scores).toHaveLength(4);
  expect(jobs[1]?.post).toBeCloseTo(Math.max(...scores), 2);

  const { items } = await app.api.jobs.items({ jobId: result.jobId });
  const inputs = [...items.map(({ messages }) => String(messages[0]?.content)), "Quelle heure est-il ?", ""];
  const predictions = await app.api.jobs.predict({ jobId: result.jobId, inputs });
  expect(predictions.pop()).toEqual({ prediction: null, confidence: null });
  for (const { prediction } of predictions) expect(["Ana", "Ben"]).toContain(prediction);
});

realTest(
  "with no minutes too the best of any kind wins, and a language model far behind is stopped",
  async ({ app }) => {
    const rows = Array.from({ length: 200 }, (_, i) => `Parcel ${i} goes to ward${i % 8},team${(i % 8) * 1237}`);
    await addTask(app, {
      fileBase64: Buffer.from(`text,label\n${rows.join("\n")}`).toString("base64"),
      baseModels: ["nano-small"],
    });
    app.startWorker();
    const run = await search(app, {});
    expect(await resultOf(app, run)).toMatchObject({ baseModel: "tfidf", post: 1 });
    const jobs = await app.api.runs.jobs(run);
    expect(skippedIn(jobs)).toEqual([
      { name: "nano-small, by SFT", reason: expect.stringMatching(/stopped halfway.*1.00 for TF-IDF/) },
    ]);
    expect(await app.db.jobStep.count({ where: { jobId: jobs[1]?.jobId } })).toBeLessThan(30);
  },
);

test("a run past its time says so, and names what it skipped", async ({ app }) => {
  await addTask(app);
  const run = await search(app, { tune: { minutes: 0.0001, encoder: "nano-small" } });
  expect(await app.api.runs.get(run)).toMatchObject({
    secondsLeft: null,
    delay: expect.stringContaining("past its time"),
  });
  app.startQuickWorker();
  expect((await resultOf(app, run)).baseModel).toBe("tfidf");
  expect(skippedIn(await app.api.runs.jobs(run))).toEqual(
    ["nano-small with a linear head", "nano-large, by SFT"].map((name) => ({
      name,
      reason: "No time was left for it.",
    })),
  );
});

test("a baseline that was rushed is not used again", async ({ app }) => {
  async function scored(seconds?: number) {
    const { evalId } = await app.scorer().untrained("nano-small", { count: 50, seconds });
    return scoredCount(itemScoresOf(await app.db.eval.findUniqueOrThrow({ where: { id: evalId } })));
  }
  await app.db.eval.deleteMany();
  expect([await scored(0), await scored(), await scored(0)]).toEqual([16, 50, 50]);
});

test("under a budget, a paid call with no price is refused at launch and at resume", async ({ app }) => {
  await addTask(app, { scorer: { kind: "judge", model: "openai:judge" } });
  const evaluation = { mode: "evaluate", tasks: ["people"], budgetUsd: 1 } as const;
  const ofJudge = "a budget needs the input and output prices of openai:judge, the judge of people";
  await expect(search(app, { tune: { budgetUsd: 1 } })).rejects.toThrow(ofJudge);
  await expect(app.api.studies.launch({ config: evaluation })).rejects.toThrow(ofJudge);
  await expect(app.api.runs.resume({ ...(await search(app, {})), budgetUsd: 1 })).rejects.toThrow(ofJudge);
  const compared = { tasks: [TASK.name], budgetUsd: 1, tune: { compare: { model: "openai:rival" } } };
  await expect(search(app, compared)).rejects.toThrow("prices of openai:rival");
});

realTest("with no model at all, the run pauses and says why", async ({ app }) => {
  await addTask(app, { baseModels: ["missing"] });
  app.startWorker();
  expect((await app.runEnds(await search(app, { tune: { only: "language-model" } }), "paused")).pauseReason).toContain(
    'no model "missing"',
  );
});

realTest.for(["tfidf", "nano-large"])(
  "a classifier on %s answers the same by its card's own code",
  async (model, { app }) => {
    await addTask(app);
    app.startWorker();
    const { jobId, status } = await app.runJob(await classifying(app, model), "people");
    expect(status).toBe("succeeded");
    const [folder, { items }] = [await temporaryFolder(), await app.api.jobs.items({ jobId })];
    writeFiles(folder, (await app.modelOf(jobId)).files);
    expect(
      await repliesByModelCard(
        folder,
        items.map(({ messages }) => String(messages[0]?.content)),
      ),
    ).toEqual(items.map(({ reply }) => reply));
    expect((await app.runJob(await classifying(app, model), TASK.name)).errors).toContain(
      "job.toml: method: classify is only for a task with labels",
    );
  },
);

test("a judge scores free text, in the ledger, and its run pauses below the budget", async ({ app }) => {
  let calls = 0;
  const api = await startChatApi(({ body }) => ({
    hasNoUsage: calls++ === 0,
    text: [JSON.stringify({ verdict: body.includes('reference\\":\\"Ana') ? "CORRECT" : "INCORRECT" })],
  }));
  onTestFinished(api.close);
  await addTask(app, { scorer: { kind: "judge", model: "openai:model", baseUrl: api.url, ...PRICES } });
  app.startQuickWorker();
  const run = await search(app, { budgetUsd: 0.1 });
  expect(await app.runEnds(run, "paused")).toMatchObject({ pauseCause: "budget" });
  expect(api.calls.length).toBeLessThan(3);

  await app.api.runs.resume({ ...run, budgetUsd: 5 });
  const { items } = await app.api.jobs.items({ jobId: (await resultOf(app, run)).jobId, against: "majority" });
  // The majority answer is never cut off, so the judge sees each of those that differs from the reference.
  const judged = items.flatMap(({ before }) => (before && before.reply !== before.answer ? before : []));
  expect(judged.length).toBeGreaterThan(0);
  expect(judged.map(({ score }) => score)).toEqual(judged.map(({ answer }) => Number(answer === "Ana")));
  // One reply did not say what it used, and is counted at its worst.
  const costs = (await app.db.ledgerEntry.findMany({ where: { kind: "eval" } })).map(({ costUsd }) => Number(costUsd));
  const [worst = 0, ...others] = costs.sort((a, b) => b - a);
  expect([worst > 20 * CALL_USD, others]).toEqual([
    true,
    Array(api.calls.length - 1).fill(expect.closeTo(CALL_USD, 9)),
  ]);
  expect((await app.api.runs.get(run)).costUsd).toBeCloseTo(worst + others.length * CALL_USD, 9);
});

realTest(
  "a task is renamed with its runs, copied, and deleted with its items, and its model still predicts",
  async ({ app }) => {
    const { tasks, jobs } = app.api;
    await addTask(app);
    const run = await search(app, { tune: { minutes: 60 } });
    await expect(tasks.delete({ name: "people" })).rejects.toThrow("still playing people");
    app.startQuickWorker();
    const { jobId } = await resultOf(app, run);

    await expect(tasks.rename({ name: "people", to: "ledger" })).rejects.toThrow("already a task");
    await expect(tasks.delete({ name: TASK.name })).rejects.toThrow("You have added no task");
    await tasks.rename({ name: "people", to: "new" });
    expect([(await app.api.runs.get(run)).config.tasks, (await jobs.get({ jobId })).task]).toEqual([["new"], "new"]);

    const hiddenOf = async (name: string) => (await findTask(app.db, name)).hiddenItems().map(({ prompt }) => prompt);
    const hidden = await hiddenOf("new");
    await tasks.copy({ name: "new", to: "described", description: "Name them." });
    expect([(await tasks.get({ name: "described" })).description, await hiddenOf("described")]).toEqual([
      "Name them.",
      hidden,
    ]);
    expect(await tasks.copy({ name: "new", to: "reseeded", seed: 1 })).toMatchObject({ items: 72 });
    expect(await hiddenOf("reseeded")).not.toEqual(hidden);
    await expect(tasks.copy({ name: "new", to: "numbers", scorer: { kind: "number" } })).rejects.toThrow(
      "not a plain number",
    );

    for (const name of ["new", "described", "reseeded"]) await tasks.delete({ name });
    expect((await tasks.list()).filter(({ train }) => train > 0)).toEqual([]);
    const left = [await app.db.dataset.findMany(), await app.db.jobStep.findMany(), await jobs.items({ jobId })];
    expect(JSON.stringify(left)).not.toContain("Who is");
    expect(await jobs.get({ jobId })).toMatchObject({ task: "new-deleted", post: 1 });
    expect(await jobs.predict({ jobId, inputs: hidden.slice(0, 1) })).toEqual([
      { prediction: "Ana", confidence: expect.any(Number) },
    ]);
    expect(await addTask(app, { name: "new", seed: 2 })).toMatchObject({ name: "new" });
  },
);
