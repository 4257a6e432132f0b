/** What the worker relies on in a runtime. Each test runs on the real one and on the stand-in, which must not drift. */
import { randomUUID } from "node:crypto";
import { Policy } from "@trainwright/agents";
import { RuntimeClient, removeFromNode, type TrainingHooks, trainOnNode } from "@trainwright/compute";
import {
  checkJobConfig,
  DEFAULT_RUN_CONFIG,
  type EnvironmentCall,
  type Files,
  type JobStepReport,
  joinTurns,
  type Message,
} from "@trainwright/core";
import { getArtifact, putArtifact } from "@trainwright/db";
import { readSafetensors } from "@trainwright/exports";
import { withJobEnvironment } from "@trainwright/harness";
import { type ChatEndpoint, greedyModel, scoreHidden } from "@trainwright/tasks";
import { describe, expect } from "vitest";
import { z } from "zod";
import { trainingJobOf } from "../../packages/engine/src/jobs/training-job.ts";
import { realTest, test as standInTest } from "../support/app.ts";
import { STAGED_JOB, TASK, withSteps } from "../support/jobs.ts";
import { sandbox } from "../support/sandbox.ts";

const SHORT_JOB = withSteps(TASK.referenceJob, 2);
const UNKNOWN_DIGEST = "0".repeat(64);
const user = (content: string): Message => ({ role: "user", content });
const refusal = (code: string, words = "") => ({ code, message: expect.stringContaining(words) });

function jobOf(files: Files, seed = 1) {
  const config = checkJobConfig(files, TASK.limits);
  if (!config.ok) throw new Error(config.errors.join());
  return { files, ...trainingJobOf({ id: randomUUID(), seed, trainer: "built-in" }, TASK, config.value, 60) };
}

/** Returns the job's result, with every call and step that the node sent. */
async function train(
  node: RuntimeClient,
  { files, ...job }: ReturnType<typeof jobOf>,
  beforeCalls = (_: number) => {},
) {
  const [calls, steps]: [EnvironmentCall[], JobStepReport[]] = [[], []];
  const result = await withJobEnvironment(sandbox, { task: TASK, files, seed: job.seed }, (environment) => {
    const hooks: TrainingHooks = {
      answer(batch) {
        beforeCalls(steps.length);
        calls.push(...batch);
        return environment(batch, 60);
      },
      onStep: async (step) => void steps.push(step),
    };
    return trainOnNode(node, job, hooks);
  });
  return { ...result, calls, steps };
}

describe.for([
  ["the real runtime", realTest],
  ["the stand-in", standInTest],
] as const)("%s", ([, test]) => {
  test("says what it is, and only to those with its token", async ({ app }) => {
    expect(await app.connect().health()).toEqual({
      device: "cpu",
      trainers: ["built-in"],
      trainerProblem: null,
      pause: null,
    });
    const stranger = new RuntimeClient(app.runtimes.policyUrl, "wrong", app.db);
    await expect(stranger.health()).rejects.toMatchObject(refusal("unauthorized", "refused this token"));
  });

  test("describes and measures the nano models, and names one that it lacks", async ({ app }) => {
    const runtime = app.connect();
    for (const [model, contextTokens] of Object.entries({ "nano-small": 256, "nano-large": 256, "nano-agent": 768 })) {
      expect(await runtime.revisionOf(model)).toBe(await runtime.revisionOf(model));
      expect(await runtime.factsOf(model)).toMatchObject({ contextTokens, downloadBytes: 0, toolsProblem: null });
    }
    await expect(runtime.revisionOf("/nothing")).rejects.toMatchObject(refusal("unknown_model", 'no model "/nothing"'));

    const request = { conversations: [[user("Ana")], [user("Ana ".repeat(300))]], tools: [], thinking: false };
    const lengths = await runtime.lengthsOf({ ...request, model: "nano-large" });
    expect(lengths?.tokens.map((tokens) => tokens > lengths.contextTokens)).toEqual([false, true]);
    expect(await runtime.lengthsOf({ ...request, model: "nothing" })).toBeNull();
  });

  test("answers an eval the same way twice, keeps to the choices, and refuses what has no room", async ({ app }) => {
    const endpoint = app.connect().chatEndpoint("nano-large");
    const task = { ...TASK, hiddenItems: () => TASK.hiddenItems().slice(0, 8) };
    const replies = async () => (await scoreHidden(task, greedyModel(task, endpoint), {})).items;
    expect(await replies()).toEqual(await replies());
    expect(await endpoint({ messages: [user("Who?")], choices: ["Kai"] })).toMatchObject({
      choices: [{ message: { content: "Kai" }, finish_reason: "stop", confidence: expect.any(Number) }],
    });
    await expect(endpoint({ messages: [user("Ana ".repeat(300))] })).rejects.toMatchObject(
      refusal("context_length_exceeded"),
    );
  });

  test("answers a batch as it does each request alone, and refuses only those that are at fault", async ({ app }) => {
    const requests = ["Who?", "Ana ".repeat(300), "Who is Ben's boss?"].map((text) => ({
      messages: [user(text)],
      temperature: 0,
      max_tokens: 4,
      return_token_ids: true,
    }));
    const outcomes = (endpoint: ChatEndpoint) =>
      Promise.all(
        requests.map((request) =>
          endpoint(request).then(
            (reply) => [Object(reply).prompt_token_ids, Object(reply).choices[0].token_ids],
            ({ code }) => code,
          ),
        ),
      );
    const runtime = app.connect();
    const batched = await outcomes(runtime.evalEndpoint("nano-large"));
    expect(batched).toEqual([expect.any(Array), "context_length_exceeded", expect.any(Array)]);
    expect(batched).toEqual(await outcomes(runtime.chatEndpoint("nano-large")));
    expect(await outcomes(runtime.evalEndpoint("nano-large", UNKNOWN_DIGEST))).toEqual(
      Array(3).fill("weights_missing"),
    );
  });

  test("trains a job through its environment, reports each step, and keeps weights that follow from the seed", async ({
    app,
  }) => {
    const node = app.connect();
    const { weightsDigest, trainSeconds, calls, steps } = await train(node, jobOf(SHORT_JOB));
    expect(new Set(calls.map(({ op }) => op))).toEqual(new Set(["prompt", "tools", "reward"]));
    expect(calls.some((call) => call.op === "reward" && call.messages.length > 5)).toBe(true);
    const metrics = { reward: expect.any(Number), learningRate: 1e-3, usedTokens: expect.any(Number) };
    expect([steps, trainSeconds > 0]).toMatchObject([[1, 2].map((step) => ({ step, metrics })), true]);

    await node.storeWeights(weightsDigest);
    const { metadata } = readSafetensors(await getArtifact(app.db, weightsDigest));
    const revision = await node.revisionOf("nano-large");
    expect(JSON.parse(String(metadata.trainwright))).toEqual({ baseModel: "nano-large", revision, lora: null });
    expect(await greedyModel(TASK, node.chatEndpoint("nano-large", weightsDigest))([user("Who?")])).not.toBeNull();
    expect((await train(node, jobOf(SHORT_JOB))).weightsDigest).toBe(weightsDigest);
    expect((await train(node, jobOf(SHORT_JOB, 2))).weightsDigest).not.toBe(weightsDigest);
  });

  test("numbers a job's steps through its stages, and SFT asks for demonstrations", async ({ app }) => {
    const { calls, steps } = await train(app.connect(), jobOf(withSteps(STAGED_JOB, 1)));
    expect([calls[0]?.op, ...steps.map(({ step, metrics }) => [step, metrics.reward === null])]).toEqual([
      "demonstration",
      [1, true],
      [2, false],
      [3, false],
    ]);
  });

  test("lets a worker rejoin a job, and asks it nothing that was answered", async ({ app }) => {
    const [node, job] = [app.connect(), jobOf(SHORT_JOB)];
    const leave = (steps: number) => {
      if (steps > 0) throw new Error("The worker left");
    };
    await expect(train(node, job, leave)).rejects.toThrow("The worker left");
    const [rejoined, whole] = [await train(node, job), await train(node, jobOf(SHORT_JOB))];
    expect([rejoined.weightsDigest, rejoined.steps.length]).toEqual([whole.weightsDigest, 2]);
    expect(rejoined.calls.length).toBeLessThan(whole.calls.length);
    expect(rejoined.calls).toEqual(whole.calls.slice(-rejoined.calls.length));
  });

  test("holds one job, until it is removed or another comes, and refuses one whose model it lacks", async ({ app }) => {
    const [node, first, second] = [app.connect(), jobOf(withSteps(SHORT_JOB, 1)), jobOf(withSteps(SHORT_JOB, 1))];
    const eventsOf = ({ id }: { id: string }) => node.call("GET", `/jobs/${id}/events`, z.unknown());
    await train(node, first);
    await train(node, second);
    await expect(eventsOf(first)).rejects.toThrow("does not hold job");
    await removeFromNode(node, first.id);
    expect(await eventsOf(second)).toMatchObject({ events: [{ kind: "step" }, { kind: "trained" }] });
    await removeFromNode(node, second.id);
    await expect(eventsOf(second)).rejects.toThrow("does not hold job");

    const lacking = { ...first, config: { ...first.config, base_model: "nothing" } };
    await expect(train(node, lacking)).rejects.toMatchObject(refusal("unknown_model"));
  });

  test("samples a policy's turn from its seed, and updates it only where there is a signal", async ({ app }) => {
    const policy = new Policy(app.connect(), DEFAULT_RUN_CONFIG);
    const digest = await policy.createCheckpoint();
    expect(await policy.createCheckpoint()).toBe(digest);
    const request = { priorTokenIds: [], newMessages: [user(`Task: ${TASK.name}\n`)], tools: [], seed: 1, turnId: "a" };
    const [turn, again] = [await policy.sample(digest, request), await policy.sample(digest, request)];
    if (!turn) throw new Error("There was no room for a turn.");
    const { sampledIds, logprobs } = turn.tokens;
    expect([again?.tokens.sampledIds, logprobs.length]).toEqual([sampledIds, sampledIds.length]);
    expect(await policy.draft("a")).toBeNull();
    expect(await policy.sample(digest, { ...request, newMessages: [user("Ana ".repeat(800))] })).toBeNull();

    const update = (advantage: number) => policy.update(digest, [{ ...joinTurns([turn.tokens]), advantage }]);
    expect(await update(0)).toMatchObject({ digest, metrics: { tokens: 0, kl: null } });
    const updated = await update(1);
    expect([updated.digest === digest, updated.metrics.tokens]).toEqual([false, sampledIds.length]);
    expect((await update(1)).digest, "a retry makes the same checkpoint").toBe(updated.digest);
    expect(Object.keys(await policy.export(updated.digest))).toEqual([
      "adapter_config.json",
      "adapter_model.safetensors",
    ]);
  });

  test("says which weights it lacks, and holds them once they are sent", async ({ app }) => {
    const runtime = app.connect();
    const missing = refusal("weights_missing", UNKNOWN_DIGEST);
    const body = { checkpoint: UNKNOWN_DIGEST };
    await expect(runtime.call("POST", "/policy/export", z.unknown(), body)).rejects.toMatchObject(missing);
    await expect(runtime.chatEndpoint("nano-large", UNKNOWN_DIGEST)({ messages: [user("")] })).rejects.toMatchObject(
      missing,
    );

    const note = randomUUID();
    const digest = await putArtifact(app.db, Buffer.from(JSON.stringify(note)));
    expect(await runtime.withWeights(digest, () => runtime.call("GET", `/weights/${digest}`, z.string()))).toBe(note);
  });
});
