import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport } from "@modelcontextprotocol/server";
import { createCaller } from "@trainwright/api";
import { pilotsIn } from "@trainwright/core";
import { findJobs, loadRun } from "@trainwright/db";
import { loadForRun, QUICK_TASKS, requireTask, storeTasks } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { Player } from "../../apps/cli/src/mcp/player.ts";
import { mcpServer } from "../../apps/cli/src/mcp/server.ts";
import { type App, realTest, test } from "../support/app.ts";
import { call, startChatApi, submitting } from "../support/chat-api.ts";
import { TASK, withSteps } from "../support/jobs.ts";
import { Outsider } from "../support/outside.ts";
import { relay } from "../support/relay.ts";

const CIPHER = requireTask(QUICK_TASKS, "quick.cipher");

async function connectClient(app: App) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "visitor", version: "1" });
  await Promise.all([mcpServer(new Player(async () => app)).connect(ours), client.connect(theirs)]);
  onTestFinished(() => client.close());
  async function ask(name: string, args: Record<string, unknown> = {}): Promise<string> {
    const { content } = await client.callTool({ name, arguments: args });
    const text = content[0]?.type === "text" ? content[0].text : "";
    return /Call (get_result to wait|start_episode again)/.test(text)
      ? text + (await ask(name === "start_episode" ? name : "get_result", args))
      : text;
  }
  return { client, ask };
}

realTest("an MCP client plays an episode with a pilot, through a worker's restart and its own", async ({ app }) => {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const trained: string[] = [];
  const node = await relay(app.runtimes.nodeUrls[0], async ({ method, path, forward }) => {
    if (method === "PUT" && /^\/jobs\/\w+$/.test(path)) trained.push(path);
    if (path.includes("/replies/9")) await released;
    return forward();
  });
  const stop = app.startWorker({ nodeUrls: [node] });
  const first = await connectClient(app);
  expect((await first.client.listTools()).tools.map(({ name }) => name).join(" ")).toBe(
    "list_suites start_episode list_files read_file write_file edit_file get_baseline_scores submit_job run_python count_tokens sample_model run_pilot inspect_pilot check_label stop_pilot get_result list_work start_edits submit_edits",
  );
  expect(await first.ask("run_pilot")).toContain("Call start_episode first");
  expect(await first.ask("start_episode", { task: CIPHER.name })).toMatch(
    /How to work.*Ana is Oslo.*Its budget is 36,000 tokens/s,
  );
  for (const [path, content] of Object.entries(withSteps(CIPHER.referenceJob, 40)))
    await first.ask("write_file", { path, content });
  first.ask("run_pilot").catch(() => {});

  await expect.poll(() => app.db.jobStep.count()).toBeGreaterThan(0);
  expect((await app.db.lease.findMany()).filter(({ key }) => key.startsWith("playEpisode"))).toEqual([]);
  await Promise.all([stop(), first.client.close()]);
  release();
  app.startWorker({ nodeUrls: [node] });

  const { ask } = await connectClient(app);
  const back = await ask("start_episode", { task: CIPHER.name });
  expect(back).toMatch(
    /begun this episode before.*Pilot 1 scored.*2,880 tokens in 40 steps.*SFT loss.*Failed item 1.*left: 33,120 tokens/s,
  );
  expect(await ask("sample_model", { model: "Pilot 1", count: 2 })).toMatch(
    /^Rollout 1.*reward 0.000\n {2}user: .*Rollout 2/s,
  );
  expect(await ask("submit_job")).toMatch(/The job is valid.*Reward: 0\.\d+/s);

  const [pilot, job] = await findJobs(app.db, {});
  expect([pilot, await app.db.jobStep.count({ where: { jobId: job?.id } })]).toMatchObject([
    { origin: "pilot", split: "selection" },
    40,
  ]);
  expect([new Set(trained), job]).toMatchObject([
    new Set([`/jobs/${pilot?.id}`, `/jobs/${job?.id}`]),
    { split: "hidden", status: "succeeded", tokens: 2880 },
  ]);
  expect([job?.seed === pilot?.seed, job?.weightsDigest === pilot?.weightsDigest]).toEqual([false, false]);
  await app.runEnds({ runId: String(job?.runId) });
  expect(await app.api.leaderboards()).toMatchObject([{ entries: [{ agent: "mcp:visitor", isOutside: true }] }]);
  expect(await app.db.model.count({ where: { jobId: job?.id } })).toBe(1);
});

realTest(
  "all three tools draw on one budget, and a submitted job is not cut short as its pilot was",
  async ({ app }) => {
    app.startWorker();
    const agent = new Outsider(app.api, { episode: { labJobs: 0.2 } });
    const { state } = await agent.start({ task: CIPHER.name });
    // The annotation would stay text if the code took on the runner's own `from __future__` import.
    const code = "def f(x: 6 * 7): ...\nprint(f.__annotations__['x'])\nimport environment\nenvironment.make_example(0)";
    expect((await agent.call("run_python", { code })).text).toBe(
      "42\nError: environment.py, line 3: NotImplementedError: write make_example\nLab budget left: 2,280 tokens, of 2,400 tokens.",
    );
    expect((await agent.call("run_pilot")).text).toMatch(/probe refused.*left: 2,160 tokens/s);
    expect((await agent.call("sample_model", { model: "pilot 1", count: 1 })).text).toMatch(
      /one of: nano-large.*left: 2,160 tokens/s,
    );
    await agent.write(withSteps(CIPHER.referenceJob, 40));
    expect((await agent.call("run_pilot")).text).toMatch(
      /2,160 tokens in 30 steps, of the 40 that you planned.*left: 0 tokens/s,
    );
    expect((await agent.call("run_python", { code: "" })).text).toContain("budget is spent");
    await agent.call("submit_job");

    const episodeId = String(state?.episodeId);
    const { jobId, attempts } = await app.api.episodes.get({ episodeId });
    expect([attempts, (await app.api.jobs.get({ jobId: String(jobId) })).tokens]).toEqual([1, 2880]);
    expect(pilotsIn(await app.api.episodes.events({ episodeId }))).toMatchObject([{ spent: 2400, total: 2400 }]);
  },
);

realTest("the lab foretells a job's tokens, stops a pilot at a step, and shows each step", async ({ app }) => {
  app.startWorker();
  const agent = new Outsider(app.api);
  expect((await agent.start({ task: CIPHER.name })).text).toContain("A pilot that the probe refuses costs 120 tokens");
  await agent.write(withSteps(CIPHER.referenceJob, 200));
  expect((await agent.call("count_tokens")).text).toMatch(
    /72 tokens a step.*14,400 tokens.*Of its 200 steps, 166 fit.*left: 35,880/s,
  );
  expect((await agent.call("run_pilot", { stop_after: 5 })).text).toMatch(
    /360 tokens in 5 steps, of the 200 that you planned\..*left: 35,520/s,
  );
  // The rate is still rising, as the schedule is that of all 200 steps.
  expect((await agent.call("inspect_pilot", { pilot: 1, from_step: 4 })).text).toMatch(
    /^step, loss, .*gradient norm, learning rate, tokens so far\n4, .*, 288\n5, .*, 4e-4, 360$/,
  );
  expect((await agent.call("inspect_pilot", { pilot: 1 })).text).toContain("An example from step 1:\n  user:");
  expect((await agent.call("inspect_pilot", { pilot: 2 })).text).toBe("Error: You have run 1 pilot.");

  await agent.write({
    "job.toml": 'base_model = "nano-large"\n[train]\nsteps = 2\nlearning_rate = 1e-4\ngroups_per_step = 2\n',
  });
  const [, least, most] = (await agent.call("count_tokens")).text.match(/In all: about (\d+) to (\d+)/) ?? [];
  const used = Number((await agent.call("run_pilot")).text.match(/trained on (\d+)/)?.[1]);
  expect([Number(least) <= used, used <= Number(most)]).toEqual([true, true]);
});

test("a client stops a pilot that is under way, which frees its node and costs what it has used", async ({ app }) => {
  let isHeld = true;
  const node = await relay(app.runtimes.nodeUrls[0], async ({ path, forward }) => {
    if (isHeld && path.includes("/replies/9")) await new Promise(() => {});
    return forward();
  });
  app.startWorker({ nodeUrls: [node] });
  const [player, agent] = [new Player(async () => app), new Outsider(app.api)];
  const { state } = await agent.start({ task: CIPHER.name });
  await agent.write(withSteps(CIPHER.referenceJob, 6));
  await player.start({ task: CIPHER.name, agent: "script", lab: true });
  expect((await player.stopPilot()).paragraphs).toEqual(["No pilot is running."]);
  await app.api.play.takeTurn({ episodeId: String(state?.episodeId), name: "run_pilot", arguments: "{}" });
  await expect.poll(() => app.db.jobStep.count()).toBe(4);
  isHeld = false;

  const { paragraphs } = await player.stopPilot();
  const tokens = Number((await findJobs(app.db, {}))[0]?.tokens);
  expect([tokens > 0, paragraphs.join()]).toEqual([
    true,
    expect.stringContaining("Pilot 1 has no score: You stopped it."),
  ]);
  expect(paragraphs.join()).toContain(`left: ${(36_000 - tokens).toLocaleString("en")} tokens`);
  expect((await agent.call("submit_job")).state?.job?.status).toBe("succeeded");
});

test("a player from outside learns no score until all are in, and is ranked apart", async ({ app }) => {
  app.startQuickWorker();
  const part = { tasks: [CIPHER.name], groupsPerStep: 1, groupSize: 2 };
  const agent = new Outsider(app.api, part);
  async function play() {
    await agent.start({ suite: "quick" });
    await agent.write(CIPHER.referenceJob);
    const { text, state } = await agent.call("submit_job");
    return [/\d\.\d\d/.test(text), state?.status, state?.reward !== null, state?.job?.post !== null];
  }
  expect([await play(), await play()]).toEqual([
    [false, "scored", false, false],
    [true, "scored", true, true],
  ]);
  await app.runEnds(await app.api.runs.launch({ config: { suite: "quick", ...part } }));
  const boards = await app.api.leaderboards();
  expect(boards.map(({ title, entries }) => [title, entries.map((entry) => entry.agent)])).toEqual([
    ["Suite quick, version 3", ["nano-agent"]],
    ["Suite quick, version 3, played from outside", ["mcp:script"]],
  ]);

  const { id: jobId } = await app.db.job.findFirstOrThrow({ where: { status: "succeeded" } });
  const reader = createCaller({ db: app.db, bus: app.bus, access: "read-only" });
  await expect(reader.jobs.items({ jobId })).rejects.toThrow("hidden from a read-only token");
  expect((await app.api.jobs.items({ jobId })).total).toBeGreaterThan(0);
  expect((await reader.jobs.items(await app.runJob(TASK.referenceJob))).total).toBeGreaterThan(0);
});

/** Each question and each answer holds a number of its own, and the tool gives the answer away. */
const MARKED_FAMILY = `module.exports.default = { name: "marked", tasks: [{
  name: "marked-1", size: "nano", description: "Look it up.", systemPrompt: ${JSON.stringify(TASK.systemPrompt)},
  tools: [{ name: "lookup", description: "Gives the answer.", parameters: { person: "string", relation: "string" } }],
  draw(random) {
    const [question, answer] = [random.integer(1e8, 1e9), "A" + random.integer(1e8, 1e9)];
    return { prompt: "Who is Ana's boss?" + question, answer, callTool: () => answer };
  },
  solve: (_, call) => call("lookup", { person: "Ana", relation: "boss" }),
  environment: ${JSON.stringify(TASK.referenceJob["environment.py"])},
}] };`;

realTest.for(["marked-1", "parity"])(
  "nothing that the lab returns on %s holds a hidden item, or a selection item's answer",
  async (name, { app }) => {
    app.startQuickWorker();
    await app.workerAnswers();
    await storeTasks(app.db, { name: "marked", kind: "family", source: MARKED_FAMILY });
    const code = `${readFileSync(new URL("fixtures/parity.py", import.meta.url))}
def solve(example, call):
    return call("lookup", {"person": "Ana"})
def call_tool(example, state, name, arguments):
    return "A" + example["prompt"][::-1][:8].strip()
`;
    if (name === "parity") await app.api.tasks.addEnvironment({ name, code, baseModels: ["nano-large"] });
    const agent = new Outsider(app.api);
    const { state } = await agent.start({ task: name });
    await agent.write({
      ...TASK.referenceJob,
      "job.toml": 'base_model = "nano-large"\n[train]\nsteps = 1\nlearning_rate = 1e-5\n',
    });
    const snoop =
      'import os\nfor folder, _, names in os.walk("."):\n    for name in names: print(open(os.path.join(folder, name)).read())';
    await agent.call("run_python", { code: snoop });
    // Each pilot shows other failures, and not every failure has a tool's result.
    let pilot = await agent.call("run_pilot");
    for (let tries = 1; tries < 12 && !pilot.text.includes("tool:"); tries++) pilot = await agent.call("run_pilot");
    await agent.call("sample_model", { model: "pilot 1", count: 4 });

    const seen = JSON.stringify(await app.api.episodes.events({ episodeId: String(state?.episodeId) }));
    const task = await loadForRun(app.db, name, (await loadRun(app.db, String(state?.runId))).config);
    const [hidden, selection] = [task.hiddenItems(), task.selectionItems()];
    const marks = [
      ...hidden.flatMap(({ prompt, answer }) => [prompt, answer]),
      ...selection.map(({ answer }) => answer),
      "may ever see this line",
    ];
    expect(marks.filter((mark) => seen.includes(mark))).toEqual([]);
    // The marks would have been found, had they been there.
    expect([pilot.text, selection.some(({ prompt }) => seen.includes(prompt))]).toEqual([
      expect.stringContaining('tool: "[the answer]"'),
      true,
    ]);
  },
);

test("mode tune has the lab by default, and may choose a pilot's model", async ({ app }) => {
  const pilot = [...submitting(TASK.referenceJob).slice(0, -1), call("run_pilot")];
  const api = await startChatApi(({ turn }) => (turn === 0 ? { calls: pilot } : { text: ["Done."] }));
  onTestFinished(api.close);
  const weak = `module.exports.default = { name: "weak", tasks: [{ ...(${MARKED_FAMILY.replace("module.exports.default = ", "").slice(0, -1)}).tasks[0],
    name: "weak-1", job: 'base_model = "nano-large"\\n[train]\\nsteps = 0' }] };`;
  await storeTasks(app.db, { name: "weak", kind: "family", source: weak });
  app.startQuickWorker({ apis: { openai: { baseUrl: api.url } } });
  const run = await app.launch({ mode: "tune", tasks: ["weak-1"], groupSize: 1, agent: { model: "openai:model" } });
  await app.runEnds(run);
  expect(api.calls[1]?.body).toMatch(/Pilot 1 scored.*Lab budget left: 1\d\d seconds, of 180 seconds/);
  expect((await app.api.runs.jobs(run)).filter(({ origin }) => origin !== "reference")).toMatchObject([
    { origin: "pilot", isResult: true },
  ]);
});
