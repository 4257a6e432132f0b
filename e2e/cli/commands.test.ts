import { appendFile, readdir, readFile, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { type Hold, holdServices, ROOT, readEnv } from "@trainwright/services";
import OpenAI from "openai";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { once } from "../../packages/tasks/src/once.ts";
import { startChatApi } from "../support/chat-api.ts";
import { commandJson, servicesAreRunning, startCommand } from "../support/cli.ts";
import { temporaryHome } from "../support/home.ts";
import { PEOPLE_CSV } from "../support/jobs.ts";
import { FakeRunpod, RUNPOD_KEY } from "../support/runpod.ts";

const home = await temporaryHome();
const start = (line: string, env?: Record<string, string>) => startCommand(home, line, env);
const json = (line: string) => commandJson(home, line);
const runpod = await Object.assign(new FakeRunpod(), { hasMachines: false }).start();
let hold: Hold | undefined;
afterAll(async () => {
  await hold?.release();
  await runpod.close();
  await home.remove();
});

await writeFile(join(home.folder, "people.csv"), PEOPLE_CSV);
await writeFile(
  join(home.folder, "run.toml"),
  'tasks = ["multi-hop-2"]\nheldOutFamilies = []\ngroupsPerStep = 1\ngroupSize = 2\nmaxStepsOffPolicy = 0\n',
);

/** Each command would take seconds to start services of its own. */
async function holdForTheRest() {
  const cloud = {
    RUNPOD_API_KEY: RUNPOD_KEY,
    RUNPOD_BASE_URL: runpod.url,
    TRAINWRIGHT_REGISTRY_URL: runpod.registryUrl,
  };
  hold ??= await holdServices(readEnv({ ...home.env, ...cloud, TRAINWRIGHT_NODES: "1" }), TRAINING_SERVICES);
}

/** For a test that needs the services up. The first two need them down. */
const held = test.extend("services", { auto: true }, holdForTheRest);

/** Two tests need this model, and whichever runs first makes it. */
const trainOnPeople = once(() => json("train people.csv --out model --base-model nano-large --only language-model"));

test("a device that is not there stops the start, and the CPU is not used in its place", async () => {
  const { code, stderr } = await start("run nano", { TRAINWRIGHT_DEVICE: "mps" }).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('The device "mps" cannot be used')]);
});

test("Ctrl-C pauses a run and stops the services, and resume takes it to the end", async () => {
  const { child, output, ended } = start("run run.toml --steps 3 --seed 7 --json");
  await expect.poll(() => output.stderr, { interval: 10 }).toContain("step 1 of 3");
  child.kill("SIGINT");
  const { code, stdout } = await ended;
  const { runId, status } = JSON.parse(stdout);
  expect([code, status, servicesAreRunning(home)]).toEqual([130, "paused", false]);

  await holdForTheRest();
  const score = expect.any(Number);
  const scores = { episodes: 2, reward: score, validation: score, quality: score, speed: score, heldOutReward: null };
  const steps = [1, 2, 3].map((step) => ({ step, ...scores }));
  expect(await json(`resume ${runId}`)).toMatchObject({ runId, status: "completed", costUsd: 0, steps });
  expect(await json("runs")).toMatchObject([{ runId, status: "completed", stepsDone: 3 }]);
});

held("imitate makes a checkpoint that fork trains on, with settings from a file", async () => {
  const source = (await json("runs"))[0] ?? (await json("run run.toml --steps 3 --seed 7"));
  const imitation = await json(
    `imitate ${source.runId} --agent nano-agent --min-reward -1 --tasks multi-hop --steps 2`,
  );
  expect(imitation).toMatchObject({ status: "completed", episodes: 6 });
  await writeFile(join(home.folder, "fork.toml"), "groupsPerStep = 1\ngroupSize = 2\n[episode]\nmaxTurns = 1\n");
  expect(await json(`fork ${imitation.runId} --steps 1 --config fork.toml`)).toMatchObject({
    steps: [{ episodes: 2 }],
  });
});

held("study plays each arm with each seed, and its export would launch it again", async () => {
  const config = 'tasks = ["multi-hop-2"]\nmode = "evaluate"\nsteps = 1\ngroupsPerStep = 1\nepisode.maxTurns = 1\n';
  await writeFile(join(home.folder, "study.toml"), `${config}[study]\nseeds = 2\nvary = { groupSize = [1, 2] }\n`);
  const { studyId, arms } = await json("study study.toml");
  const [runs, reward] = [[expect.any(String), expect.any(String)], expect.any(Number)];
  expect(arms).toMatchObject([1, 2].map((groupSize) => ({ settings: { groupSize }, runs, reward, margin: reward })));
  expect((await start(`export ${studyId} --format toml`).ended).stdout).toMatch(/study.vary.\s+groupSize = . 1, 2 ./);
});

held("export keeps odd text in JSONL, and leaves a missing score empty in CSV", async () => {
  const text = "a\0b \ud835 你好";
  const api = await startChatApi(() => ({ text: [text] }));
  onTestFinished(api.close);
  await writeFile(join(home.folder, "one.toml"), 'tasks = ["multi-hop-2"]\ngroupsPerStep = 1\ngroupSize = 1\n');
  const { runId, costUsd } = await json(`run one.toml --steps 1 --agent openai:model --base-url ${api.url}`);
  expect(costUsd).toBeNull();

  const [jsonl, csv] = await Promise.all(
    ["jsonl", "csv"].map((format) => start(`export ${runId} --format ${format}`).ended),
  );
  const { events, ...episode } = JSON.parse(jsonl?.stdout ?? "");
  expect([episode, events[2]]).toMatchObject([{ reward: -0.1, post: null }, { message: { content: text } }]);
  const [names = [], cells = []] = csv?.stdout.split("\n").map((line) => line.split(",")) ?? [];
  expect(["reward", "post", "task"].map((name) => cells[names.indexOf(name)])).toEqual(["-0.1", "", "multi-hop-2"]);
});

held("task list gives each task's sizes", async () => {
  expect((await json("task list"))[0]).toMatchObject({
    name: "multi-hop-2",
    items: 200,
    train: 0,
    selection: 100,
    hidden: 100,
  });
});

held("a task's example job can be checked, trained and broken, and is never overwritten unasked", async () => {
  await json("task example multi-hop job");
  expect(await json("job check job --task multi-hop")).toMatchObject({ status: "valid", errors: [], post: null });
  const job = await json("job run job --task multi-hop");
  expect(job).toMatchObject({ status: "succeeded", errors: [], pre: job.bestPre });
  expect(job.post).toBeGreaterThanOrEqual(job.bestPre + 0.3);
  expect(job.reward).toBeGreaterThan(0.7);

  await appendFile(join(home.folder, "job/job.toml"), "epochs = 2\n");
  const errors = ["job.toml: unknown key train.epochs"];
  expect(await json("job check job --task multi-hop")).toMatchObject({ status: "invalid", errors });
  expect((await start("task example multi-hop job").ended).stderr).toContain("already exists");
  expect(await readFile(join(home.folder, "job/job.toml"), "utf8")).toContain("epochs");
});

held("train goes from a file to a model, which download writes again", async () => {
  const sizes = { name: "people", items: 72, train: 43, selection: 14, hidden: 15 };
  expect(await json("task add people.csv --name people")).toMatchObject(sizes);
  const { pre, post, out, runId } = await trainOnPeople();
  expect([pre, post, out]).toEqual([0, expect.any(Number), join(await realpath(home.folder), "model")]);

  await json(`download ${runId} --out again`);
  const weights = (folder: string) => readFile(join(home.folder, folder, "adapter_model.safetensors"), "base64");
  expect(await weights("again")).toBe(await weights("model"));
  expect(await start("train people.csv --out model").ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not empty"),
  });
});

held("predict, serve and the merged weights answer as the adapter did, and with the task's system prompt", async () => {
  const { runId } = await trainOnPeople();
  const rows = await json("predict model people.csv");
  const inputs = rows.map(({ question }: { question: string }) => question);
  expect(inputs).toEqual(
    PEOPLE_CSV.split("\n")
      .slice(1)
      .map((line) => line.split(",")[0]),
  );
  const predictions = rows.map(({ prediction }: { prediction: string }) => prediction);
  expect(new Set([...predictions, "Ana", "Ben"]).size).toBe(2);

  await json(`download ${runId} --out merged --format merged`);
  const server = start("serve merged --port 0 --json");
  onTestFinished(() => void server.child.kill());
  await expect.poll(() => server.output.stdout).toContain("}");
  const baseURL = JSON.parse(server.output.stdout).url;
  const { completions } = new OpenAI({ baseURL, apiKey: "any" }).chat;
  const asking = (content: string) => ({ model: "any", messages: [{ role: "user" as const, content }] });
  const served = await Promise.all(inputs.map((input: string) => completions.create(asking(input))));
  expect(served.map(({ choices: [{ message, confidence }] }) => [message.content, confidence])).toEqual(
    rows.map(({ prediction, confidence }: Record<string, number>) => [
      prediction,
      expect.closeTo(Number(confidence), 2),
    ]),
  );
  expect(await completions.stream(asking(inputs[0])).finalContent()).toBe(predictions[0]);
  await expect(completions.create({ model: "any", messages: [] })).rejects.toMatchObject({ status: 400 });
  expect((await fetch(`${baseURL}/models`, { headers: { origin: "https://example.com" } })).status).toBe(403);

  const { confidence } = rows[0];
  const weights = join(home.folder, "merged/model.safetensors");
  await writeFile(weights, Buffer.alloc((await readFile(weights)).length), { flag: "r+" });
  process.kill(Number(await readFile(join(home.folder, "logs/policy.pid"), "utf8")), "SIGKILL");
  expect((await completions.create(asking(inputs[0]))).choices[0], "its folder and its runtime may go").toMatchObject({
    confidence: expect.closeTo(Number(confidence), 2),
  });
  server.child.kill("SIGINT");
  expect((await server.ended).code).toBe(0);
});

held(
  "resume writes the model where train was told to, outlasting Postgres, and a task can then be deleted",
  async () => {
    const training = start(
      `train ${join(ROOT, "examples/tickets.csv")} --name tickets --out later --base-model nano-small --minutes 1`,
    );
    await expect.poll(() => training.output.stderr).toContain("Following run");
    training.child.kill("SIGINT");
    const { code, stderr } = await training.ended;
    expect(code).toBe(130);
    const resuming = start(`resume ${stderr.match(/Following run (\w+)/)?.[1]} --json`);
    await expect.poll(() => resuming.output.stderr, { interval: 10 }).toContain("Following run");
    process.kill(Number(await readFile(join(home.folder, "logs/postgres.pid"), "utf8")), "SIGKILL");
    const ended = await resuming.ended;
    expect([ended.code, /\n\s+at /.test(ended.stderr)], ended.stderr).toEqual([0, false]);
    const resumed = JSON.parse(ended.stdout);
    expect(resumed).toMatchObject({
      method: "classify",
      modelName: "tickets",
      modelVersion: 1,
      steps: [],
      skipped: expect.any(Array),
      baselines: expect.arrayContaining([expect.objectContaining({ name: "the majority answer" })]),
    });
    expect(await readFile(join(home.folder, "later/README.md"), "utf8")).toContain("TF-IDF");
    await json("download tickets --out again --force");
    expect((await readdir(join(home.folder, "again"))).sort()).toEqual([
      "README.md",
      "classifier.safetensors",
      "trainwright.json",
    ]);
    await writeFile(join(home.folder, "new.txt"), "I was charged twice.\nMy parcel is late.\n");
    expect(await json("predict later new.txt --out new.jsonl")).toMatchObject({ rows: 2 });
    expect((await readFile(join(home.folder, "new.jsonl"), "utf8")).match(/"prediction":"\w/g)).toHaveLength(2);
    const items: { split: string }[] = await json("task items tickets");
    expect([items.length, items.filter(({ split }) => split === "hidden").length]).toEqual([100, resumed.model.items]);
    expect(await json("model list")).toContainEqual(
      expect.objectContaining({ name: "tickets", version: 1, isLive: true, score: resumed.post }),
    );
    expect(await json("model delete tickets@1")).toEqual({ name: "tickets", version: 1 });
    expect(await json("task delete tickets")).toEqual({ name: "tickets" });
  },
);

held("estimate prices a study with no key, and flags a budget that is too small", async () => {
  await writeFile(join(home.folder, "arms.toml"), 'preset = "cloud"\n[study]\nseeds = 2');
  const { code, stdout, stderr } = await start("estimate arms.toml --budget 100 --json").ended;
  const range = { low: expect.any(Number), likely: expect.any(Number), high: expect.any(Number) };
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { costRangeUsd: range, hoursRange: range, steps: 108 }]);
  expect(stderr).toMatch(/run out at about step \d of 108/);
});

held("a new family outside the checkout passes its check, and is a task once added", async () => {
  await json("family new mine/boxes.ts");
  expect(await json("family add mine/boxes.ts")).toEqual({
    name: "boxes",
    ok: true,
    tasks: [{ name: "boxes-3", errors: [], warnings: [expect.stringContaining("commonest answer")] }],
  });
  await json("task example boxes boxes-job");
  expect(await json("job check boxes-job --task boxes")).toMatchObject({ status: "valid" });

  await appendFile(join(home.folder, "mine/boxes.ts"), "const = 1;");
  expect(await start("family check mine/boxes.ts").ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^boxes.ts, line \d+/),
  });
  expect(await json("family remove boxes")).toEqual({ name: "boxes" });
  expect(await json("task list")).not.toContainEqual(expect.objectContaining({ family: "boxes" }));
});

held("two backups to one file both end whole", async () => {
  const [first, second] = await Promise.all([1, 2].map(() => json("backup both.gz --force")));
  expect([first, (await readdir(home.folder)).filter((name) => name.includes("both"))]).toEqual([second, ["both.gz"]]);
});

held("doctor reports each check, and fails when one does", async () => {
  expect(await json("doctor")).toMatchObject({ ok: true });
  const { code, stdout } = await start("doctor", { TRAINWRIGHT_PYTHON: "false" }).ended;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/FAIL +python +TRAINWRIGHT_PYTHON is false/)]);
});

held.concurrent.for<[string, Record<string, string>, string]>([
  ["run huge", {}, '"huge" is neither a preset (nano, playbook, local, cloud-smoke, cloud) nor a file'],
  ["run nano --steps 0", {}, "steps: must be at least 1"],
  ["run nano --seed x", {}, "must be a whole number"],
  ["resume nothing", {}, 'There is no run "nothing"'],
  ["job check absent --task multi-hop", {}, "absent is not a folder"],
  ["job run . --task chess", {}, 'There is no task or family "chess"'],
  ["runs", { DATABASE_URL: "mysql://db" }, "DATABASE_URL: must be a postgresql:// URL"],
  ["run playbook --base-url http://127.0.0.1/v1", {}, "has a URL"],
  ["task add absent.csv --name mine", {}, "absent.csv cannot be read"],
  ["juggle", {}, "unknown command"],
])("`%s` with %j gets one message and exit code 2", async ([line, env, message]) => {
  const { code, stdout, stderr } = await start(`${line} --json`, env).ended;
  expect([code, stdout, stderr.trim().split("\n")]).toEqual([2, "", [expect.stringContaining(message)]]);
});

held("mcp serves a client on stdio, and evaluate plays a suite after saying what its check costs", async () => {
  const client = new Client({ name: "visitor", version: "1" });
  const args = [join(ROOT, "apps/cli/bin/trainwright.mjs"), "mcp"];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { ...process.env, ...home.env } as Record<string, string>,
    }),
  );
  const ask = async (name: string, more = {}) =>
    JSON.stringify((await client.callTool({ name, arguments: more })).content);
  await expect.poll(() => ask("start_episode", { task: "multi-hop-2", lab: false })).toContain("## Task: multi-hop-2");
  expect(await ask("list_files")).toContain("environment.py");
  await client.close();
  await json(`cancel ${(await json("runs"))[0].runId}`);

  const api = await startChatApi(() => ({ text: ["No."] }));
  onTestFinished(api.close);
  await writeFile(join(home.folder, "part.toml"), 'tasks = ["quick.cipher"]\ngroupsPerStep = 1\ngroupSize = 1\n');
  const { code, stdout, stderr } = await start(
    `evaluate --suite quick openai:model --base-url ${api.url} --config part.toml --json`,
  ).ended;
  expect(stderr).toMatch(
    /It costs at most.*Tool call.*differs from the suite quick.*quick.cipher, episode 1: reward -0.10/s,
  );
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { status: "completed", reward: -0.1, margin: null }]);
});

held("a paid run needs a budget and both keys, and Ctrl-C or stop leaves no pod", async () => {
  const [unfunded, keyless] = await Promise.all([start("run cloud").ended, start("run cloud-smoke").ended]);
  expect([unfunded.code, unfunded.stderr]).toEqual([
    2,
    expect.stringMatching(/must have a budget.*TINKER_API_KEY and RUNPOD_API_KEY are not set. Put them in .env/),
  ]);
  expect([keyless.code, keyless.stderr, runpod.pods]).toEqual([2, expect.stringContaining("TINKER_API_KEY"), []]);

  await writeFile(join(home.folder, "pods.toml"), '[nodes]\nprovider = "runpod"\n');
  const first = start("run pods.toml --budget 5 --json");
  await expect.poll(() => runpod.running.length).toBe(1);
  first.child.kill("SIGINT");
  const { code, stdout, stderr } = await first.ended;
  expect([code, stderr, runpod.running]).toEqual([130, expect.stringContaining("must stay online"), []]);

  const second = start(`resume ${JSON.parse(stdout).runId} --budget 6`);
  await expect.poll(() => runpod.running.length).toBe(1);
  expect(await json("stop")).toMatchObject({ runs: 1, podsLeft: 0 });
  expect([runpod.running, (await second.ended).stdout]).toEqual([[], expect.stringContaining("is paused")]);
});

held("job export writes a verifiers environment with its TOML", async () => {
  await json("task example multi-hop-full full-job");
  const { out } = await json("job export full-job --task multi-hop-full --out exported");
  const read = (path: string) => readFile(join(out, path), "utf8");
  expect(await read("rl.toml")).toMatch(/max_steps = 50.*name = "Qwen\/Qwen3-1.7B".*rank = 16/s);
  expect(await read("trainwright_job/workspace/environment.py")).toBe(await read("../full-job/environment.py"));
});
