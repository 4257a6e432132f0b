/** Environments that keep live state and talk back, that need packages, or that an outside harness plays. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { EnvironmentCall } from "@trainwright/core";
import { withJobEnvironment } from "@trainwright/harness";
import { readEnv, sandboxPrograms } from "@trainwright/services";
import { type Draw, findTask, inspectTaskset, type PlayTaskset, scoreHidden, storeTasks } from "@trainwright/tasks";
import { expect, onTestFinished, vi } from "vitest";
import { pythonFiles } from "../../packages/harness/src/sandbox/python-files.ts";
import { landlock } from "../../packages/harness/src/sandbox/sandboxes.ts";
import { realTest, test } from "../support/app.ts";
import { TASK } from "../support/jobs.ts";
import { temporaryFolder } from "../support/program.ts";
import { sandbox } from "../support/sandbox.ts";

const GAME = readFileSync(new URL("fixtures/echo_game.py", import.meta.url), "utf8");
const baseModels = ["nano-large"];
const stages = (...all: string[]) =>
  `base_model = "nano-large"\n${all.map((stage) => `[[stages]]\n${stage}\n`).join("")}`;

realTest("a game is learned by SFT and GRPO, and a job that cannot answer back is invalid", async ({ app }) => {
  app.startWorker();
  await app.workerAnswers();
  const added = await app.api.tasks.addEnvironment({ name: "game", code: GAME, baseModels });
  expect(added.examples[0]).toMatchObject({ exchanges: [{ reply: "Ana" }, { reply: "Ana" }], answer: "Ana" });
  const sft = 'method = "sft"\nsteps = 25\nlearning_rate = 1e-2\ngroups_per_step = 1';
  const grpo = "steps = 1\nlearning_rate = 1e-5\ngroups_per_step = 2\nmax_tokens = 8";
  const job = await app.runJob({ "environment.py": GAME, "job.toml": stages(sft, grpo) }, "game");
  expect([job.status, job.errors, Number(job.pre) < 0.3, job.post]).toEqual(["succeeded", [], true, 1]);
  const last = await app.db.jobStep.findFirstOrThrow({ where: { jobId: job.jobId }, orderBy: { step: "desc" } });
  const { metrics, samples } = JSON.parse(last.reportJson);
  expect([
    metrics.reward > 0.6,
    samples[0].messages.filter(({ role }: { role: string }) => role === "user").length,
  ]).toEqual([true, 3]);

  for (const [code, cause] of [
    [GAME.replace("def respond", "def answer"), "must define respond"],
    [GAME.replace("respond(example, game, reply)", "respond(game, reply)"), "must take three parameters"],
    [GAME.replace("return game.answer(reply)", "return 5"), "respond() must return a string"],
  ]) {
    const mute = await app.runJob({ "environment.py": String(code), "job.toml": stages(grpo) }, "game");
    expect([mute.status, mute.errors.join()]).toEqual(["invalid", expect.stringContaining(String(cause))]);
  }
});

test("a rollout goes on in a new sandbox as it would have in the old, whatever was played between its turns", async () => {
  const inSandbox =
    (...calls: ((state: string) => EnvironmentCall)[]) =>
    (state = "{}") =>
      withJobEnvironment(
        sandbox,
        { task: { ...TASK, tools: [] }, files: { "environment.py": GAME }, seed: 1 },
        async (environment) => {
          const results: unknown[] = [];
          for (const call of calls) {
            const [, result] = (
              await environment([{ op: "respond", example: 3, state: "{}", reply: "Ana" }, call(state)], 60)
            ).results;
            state = Object(result).state;
            results.push(result);
          }
          return results;
        },
      );
  const say =
    (reply: string) =>
    (state: string): EnvironmentCall => ({ op: "respond", example: 3, state, reply });
  const score = (state: string): EnvironmentCall => ({ op: "reward", example: 3, state, messages: [] });
  const [first, ...rest] = await inSandbox(say("Ana"), say("Ben"), say("Ana"), score)();
  expect(rest.at(-1)).toBe(2 / 3);
  expect(await inSandbox(say("Ben"), say("Ana"), score)(Object(first).state)).toEqual(rest);
});

const MAKE_PACKAGES = `
import io, sys, tarfile, zipfile
with zipfile.ZipFile("wheeled-1.2-py3-none-any.whl", "w") as wheel:
    wheel.writestr("wheeled.py", "STEP = 7")
    wheel.writestr("wheeled-1.2.dist-info/METADATA", "Metadata-Version: 2.1\\nName: wheeled\\nVersion: 1.2")
    wheel.writestr("wheeled-1.2.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
    wheel.writestr("wheeled-1.2.dist-info/RECORD", "")
with tarfile.open("unbuilt-1.0.tar.gz", "w:gz") as source:
    source.addfile(tarfile.TarInfo("unbuilt-1.0/setup.py"), io.BytesIO())`;
const needing = (requirement: string) => `# /// script\r
# dependencies = [\r
#   "${requirement}",\r
# ]\r
# ///\r
import wheeled
DESCRIPTION = "Add a step."
def make_example(rng):
    number = rng.randrange(1000)
    return {"prompt": str(number), "answer": str(number + wheeled.STEP)}
def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
`;

test("a task's packages come from wheels alone, and only its own sandboxes have them", async ({ app }) => {
  const [folder, { python }] = [await temporaryFolder(), await sandboxPrograms(readEnv())];
  execFileSync(python, ["-c", MAKE_PACKAGES], { cwd: folder });
  vi.stubEnv("PIP_NO_INDEX", "1").stubEnv("PIP_FIND_LINKS", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  app.startQuickWorker();
  await app.workerAnswers();
  const add = (code: string) => app.api.tasks.addEnvironment({ name: "steps", code, baseModels });
  await expect(add(needing("unbuilt"))).rejects.toThrow("Each needs a wheel");
  for (const source of ["unbuilt-1.0.tar.gz", join(folder, "unbuilt"), `unbuilt @ file://${folder}`, "--pre"])
    await expect(add(needing(source))).rejects.toThrow("not a URL or a file");
  await expect(add(needing("wheeled").replace(/# \/\/\/\r\nimport/, "import"))).rejects.toThrow('its last be "# ///"');

  const { referenceJob } = await add(needing("wheeled>=1"));
  const task = await findTask(app.db, "steps");
  expect([task.packages, (await app.runJob(referenceJob, "steps")).status]).toEqual([["wheeled==1.2"], "succeeded"]);
  const elsewhere = await app.runJob({ ...TASK.referenceJob, "environment.py": needing("wheeled") });
  expect(elsewhere.errors.join()).toMatch(/No module named 'wheeled'.*PEP 723/);

  if (process.platform !== "linux") return;
  const confined = { ...sandbox, ...landlock(await pythonFiles(python)) };
  const drawn = withJobEnvironment(confined, { task, files: referenceJob, seed: 0 }, (ask) =>
    ask([{ op: "prompt", example: 0 }], 60),
  );
  expect(await drawn.then(() => "imported", String)).toMatch(/^imported$|Landlock failed/);
});

test("a generator's own scorer is used if it passes the junk check", async ({ app }) => {
  const REWARDS: Record<string, string> = {
    countdown: 'float(reply.lstrip("0") == str(example["number"] + 1))',
    puzzle24: "1",
    lax: 'float(str(example["number"] + 1) in reply)',
  };
  const reasoningGym = async ({ generator, batches }: Draw) => ({
    summary: "Adds.",
    batches: batches.map(({ size }, batch) =>
      Array.from({ length: size }, (_, place) => ({
        input: `${3 * place + batch} + 1`,
        answer: `${3 * place + batch + 1}`,
      })),
    ),
    scorer: {
      packages: [],
      code: `make_example = lambda rng: {"prompt": "", "number": rng.index}
def reward(example, messages):
    reply = messages[-1]["content"]
    return ${REWARDS[generator]}`,
    },
  });
  app.startQuickWorker({ reasoningGym });
  await app.workerAnswers();
  const add = (generator: string, more = {}) =>
    app.api.tasks.addGenerator({ name: "t", generator, baseModels, isPreview: true, ...more });
  expect(await add("countdown")).toMatchObject({ scorer: { kind: "environment" }, warnings: [] });
  expect(await add("lax")).toMatchObject({
    scorer: { kind: "number" },
    warnings: [expect.stringMatching(/own scorer is not used.*A list of many/)],
  });
  await expect(add("puzzle24")).rejects.toThrow(/needs its own scorer. An empty reply scores 1/);
  await expect(add("countdown", { scorer: { kind: "exact" } })).rejects.toThrow("Leave out --scorer");
});

/** Stands in for verifiers, which `opt-in/tasksets.test.ts` has. It pays half for any reply, and 3 for "many". */
const verifiers: PlayTaskset = (_, { items, endpoint: { url, key } }) =>
  Promise.all(
    items.map(async ({ index }, place) => {
      const tools = [
        {
          type: "function",
          function: { name: "look", description: "", parameters: { title: "Kept", type: "object" } },
        },
      ];
      const body = JSON.stringify({ model: `${place}`, tools, messages: [{ role: "user", content: `Item ${index}` }] });
      expect((await fetch(`${url}/chat/completions`, { method: "POST", body })).status).toBe(404);
      const response = await fetch(`${url}/chat/completions`, {
        method: "POST",
        body,
        headers: { authorization: `Bearer ${key}` },
      });
      const { content } = JSON.parse(await response.text()).choices[0].message;
      return { reward: content === "many" ? 3 : content ? 0.5 : 0, error: null };
    }),
  );

test("a taskset's graded rewards are the eval, and a failure of the model's server is not a score", async ({ app }) => {
  const request = { name: "set", baseModels, taskset: "set", package: "set", options: {}, description: "" };
  const listed = {
    description: "Items.",
    items: Array.from({ length: 12 }, (_, index) => ({ prompt: `Item ${index}`, answer: "" })),
  };
  const taskset = { id: "set", options: {}, wheel: { name: "", base64: "" } };
  const { source, warnings } = await inspectTaskset(request, { taskset, listed, seed: 1, verifiers });
  expect(warnings.join(" ")).toMatch(/only 6 are hidden.*xyzzy" scores 0.50/);
  await storeTasks(app.db, { name: "set", kind: "taskset", source: JSON.stringify(source) });
  const task = await findTask(app.db, "set");
  const shown = JSON.stringify([await app.api.tasks.outline({ name: "set" }), task.devExamples(32)]);
  expect([shown.includes("Kept"), task.hiddenItems().filter(({ prompt }) => shown.includes(`${prompt}"`))]).toEqual([
    true,
    [],
  ]);

  const saying = (content: string) => scoreHidden(task, async () => ({ role: "assistant", content }), { verifiers });
  expect([(await saying("x")).score, (await saying("many")).scored[0]]).toMatchObject([
    0.5,
    { score: 1, error: expect.stringContaining("reward of 3") },
  ]);
  await expect(scoreHidden(task, () => Promise.reject(new Error("The node is gone")), { verifiers })).rejects.toThrow(
    "node is gone",
  );

  app.startQuickWorker({ verifiers });
  expect(await app.runJob(task.referenceJob, "set")).toMatchObject({ status: "succeeded", errors: [] });
});
