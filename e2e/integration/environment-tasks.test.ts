/** Tasks from an environment file, and from a generator. */
import { readFileSync } from "node:fs";
import { type Draw, type Drawn, findTask } from "@trainwright/tasks";
import { expect } from "vitest";
import { realTest, test } from "../support/app.ts";

const PARITY = readFileSync(new URL("fixtures/parity.py", import.meta.url), "utf8");
const baseModels = ["nano-large"];
const PLAIN = `DESCRIPTION = "Add one."
def make_example(rng):
    number = rng.randrange(1000)
    return {"prompt": str(number), "answer": str(number + 1)}
def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
`;
const withReward = (body: string) =>
  `${PLAIN}def reward(example, messages):\n    reply = messages[-1]["content"]\n    return ${body}\n`;

realTest(
  "an environment's own tools and reward score a job, in part too, and its model can be tried",
  async ({ app }) => {
    app.startWorker();
    await app.workerAnswers();
    const added = await app.api.tasks.addEnvironment({
      name: "parity",
      code: `\uFEFF${PARITY.replaceAll("\n", "\r\n")}`,
      baseModels,
    });
    expect(added).toMatchObject({ source: "environment", selection: 100, hidden: 200, tools: ["lookup"] });
    expect(added.examples[0]).toMatchObject({
      calls: [{ name: "lookup", arguments: { person: "Ana" } }],
      answer: expect.stringMatching(/odd|even/),
    });

    const files = {
      ...added.referenceJob,
      "job.toml": String(added.referenceJob["job.toml"]).replace("5e-4", "1e-2").replace("60", "25"),
    };
    const job = await app.runJob(files, "parity");
    expect(job.status, job.errors.join()).toBe("succeeded");
    // A quarter is for asking the tool, which the untrained model seldom does well.
    expect(job.pre).toBeLessThan(0.25);
    expect(job.post).toBeGreaterThanOrEqual(0.25);
    expect(job.change?.change).toBeCloseTo(Number(job.post) - Number(job.pre));

    const trial = await app.api.jobs.try({ jobId: job.jobId, input: "Who is Ana's boss? 1" });
    await expect.poll(() => app.db.trial.count({ where: { finishedAt: null } })).toBe(0);
    expect(JSON.stringify(await app.api.jobs.trial(trial))).toMatch(/"role":"tool"[^}]*"content":"\d+"/);
  },
);

test("a broken environment is refused with its cause, and one that pays for junk gets a warning", async ({ app }) => {
  app.startWorker();
  await app.workerAnswers();
  const preview = (code: string) =>
    app.api.tasks
      .addEnvironment({ name: "t", code, baseModels, isPreview: true })
      .then(({ warnings }) => warnings.join(" "), String);
  const cases = {
    "^$": PLAIN,
    "DESCRIPTION is missing": PLAIN.replace("DESCRIPTION", "ABOUT"),
    "line 7: SyntaxError": `${PLAIN}def`,
    "line 7: ModuleNotFoundError": `${PLAIN}import numpy`,
    "must define reward": PLAIN.replace("def reward", "def score"),
    "must define call_tool": `${PLAIN}TOOLS = [{"name": "add"}]`,
    "TOOLS.0.name is missing": `${PLAIN}TOOLS = [{"function": {}}]`,
    "two examples for one seed": PLAIN.replace("rng.randrange", '__import__("secrets").randbelow'),
    "returned 5. A task's must be from 0 to 1": withReward("5"),
    "line 9: ValueError": withReward('int(reply) == int(example["answer"])'),
    "own answer earns less than 1": withReward("0"),
    "An empty reply scores 1.00": withReward('reply in example["answer"]'),
    "A list of many answers at once scores 1.00": withReward('example["answer"] in reply').replace("1000", "150"),
    "only 150 different prompts.*only 50 hidden items": PLAIN.replace("1000", "150"),
    "only 10 different prompts.*needs 30": PLAIN.replace("1000", "10"),
    "commonest answer scores 0\\.[4-7]": PLAIN.replace("number + 1", "number % 2 == 0"),
  };
  for (const [words, code] of Object.entries(cases)) expect(await preview(code)).toMatch(RegExp(words));
  expect(await app.db.task.count()).toBe(0);
});

test("no job trains on an environment's hidden or selection items", async ({ app }) => {
  app.startWorker();
  await app.workerAnswers();
  const { referenceJob } = await app.api.tasks.addEnvironment({ name: "add-one", code: PLAIN, baseModels });
  const task = await findTask(app.db, "add-one");
  const heldOut = new Set([...task.hiddenItems(), ...task.selectionItems()].map(({ prompt }) => prompt));
  expect(heldOut.size).toBe(300);

  const settings = String(referenceJob["job.toml"]);
  const train = (code: string) => app.runJob({ "job.toml": settings, "environment.py": code }, "add-one");
  // solve() sees only the examples that are trained on.
  const telling = `${PLAIN}def solve(example, call):\n    print("trained on", example["prompt"])\n    return example["answer"]\n`;
  for (const code of [telling, telling.replace("rng.randrange(1000)", "rng.index")]) {
    const log = await app.api.jobs.log({ jobId: (await train(code)).jobId });
    const trained = [
      ...log
        .map(({ text }) => text)
        .join("")
        .matchAll(/trained on (\d+)/g),
    ].map(([, prompt]) => String(prompt));
    expect([trained.length >= 60, trained.filter((prompt) => heldOut.has(prompt))]).toEqual([true, []]);
  }
  const stuck = await train(PLAIN.replace("rng.randrange(1000)", String([...heldOut][0])));
  expect(stuck).toMatchObject({ status: "crashed", errors: [expect.stringContaining("the task holds out")] });
});

test("a task from a file is tried with junk too", async ({ app }) => {
  const rows = Array.from({ length: 200 }, (_, index) => `word${index},word${index}${index % 2 ? "" : "s"}`);
  const { warnings } = await app.api.tasks.preview({
    name: "t",
    fileBase64: btoa(["input,answer", ...rows].join("\n")),
  });
  expect(warnings.join(" ")).toContain("Repeating the question scores");
});

test("a generator's items are kept apart by split, follow from the home's secret, and get one of our scorers", async ({
  app,
}) => {
  const reasoningGym = async ({ generator, batches }: Draw): Promise<Drawn> => ({
    summary: "Adds.",
    batches: batches.map(({ seed, size }) =>
      Array.from({ length: size }, (_, index) => (seed + index) % (generator === "few" ? 50 : 5000)).map((number) => {
        return { input: `${number} + 1`, answer: generator === "open" ? null : String(number + 1) };
      }),
    ),
  });
  app.startWorker({ reasoningGym });
  await app.workerAnswers();
  const add = (generator: string, more = {}) =>
    app.api.tasks.addGenerator({ name: "sums", generator, baseModels, ...more });
  await expect(add("few")).rejects.toThrow("only 50 different questions");
  await expect(add("open")).rejects.toThrow("gives no answers");
  await expect(add("sums", { options: { operators: "__import__" } })).rejects.toThrow("must be a number");
  const added = await add("sums");
  expect([added, await add("sums")]).toMatchObject([
    { source: "generator", scorer: { kind: "number" }, train: 0, warnings: [] },
    added,
  ]);

  const task = await findTask(app.db, "sums");
  const prompts = [...task.hiddenItems(), ...task.selectionItems(), ...task.devExamples(32)].map(
    ({ prompt }) => prompt,
  );
  expect([new Set(prompts).size, String(task.files["data/examples.jsonl"]).trim().split("\n").length]).toEqual([
    332, 32,
  ]);
  // Under some secrets this generator's batches would overlap, so the other one is not left to chance.
  await app.db.secret.updateMany({ data: { value: "2" } });
  expect((await add("sums", { isPreview: true })).sample).not.toEqual(added.sample);
});
