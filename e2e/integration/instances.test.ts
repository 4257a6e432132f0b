import { createCaller } from "@trainwright/api";
import { type Files, mean, RunConfig } from "@trainwright/core";
import { findJobs } from "@trainwright/db";
import { HARD_TASKS, loadForRun } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { type App, realTest, test } from "../support/app.ts";
import { call, startChatApi } from "../support/chat-api.ts";
import { Outsider } from "../support/outside.ts";

const instanceOf = (app: App, name: string, instance: number) =>
  loadForRun(app.db, name, RunConfig.parse({ suite: "hard" }), { instance });
const clientOf = (app: App, name: string, groupsPerStep = 1) => new Outsider(app.api, { tasks: [name], groupsPerStep });

test.for(HARD_TASKS.map(({ name }) => name))(
  "nothing that an agent is sent on %s holds its instance's hidden facts",
  async (name, { app }) => {
    const snoop =
      'import os\nfor folder, _, names in os.walk("."):\n    for name in names: print(name, open(os.path.join(folder, name)).read()[:1500])';
    const calls = [
      ...[call("list_files"), call("get_baseline_scores"), call("run_python", { code: snoop }), call("count_tokens")],
      ...["job.toml", "environment.py", "rows.jsonl", "facts.json"].map((path) => call("read_file", { path })),
      ...[call("check_label", { id: 0 }), call("run_pilot"), call("inspect_pilot", { pilot: 1 })],
      call("sample_model", { model: "pilot 1", count: 2 }),
    ];
    const api = await startChatApi(({ turn }) => ({ calls: turn === 0 ? calls : [call("submit_job")] }));
    onTestFinished(api.close);
    app.startQuickWorker({ apis: { openai: { baseUrl: api.url } } });
    const config = { suite: "hard" as const, tasks: [name], groupsPerStep: 2, agent: { model: "openai:model" } };
    await app.api.runs.launch({ config });
    await expect.poll(() => app.db.episode.count({ where: { ending: "submitted" } })).toBe(2);

    const textsIn = (value: unknown): string[] =>
      typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);
    const sent = api.calls.map(({ body }) => textsIn(JSON.parse(body)).join("\n"));
    const openings = sent.filter((text) => text.includes("## The lab") && !text.includes("Lab budget left"));
    expect([openings.length, new Set(openings).size], "every instance has the same brief").toEqual([2, 1]);
    for (const number of [1, 2]) {
      const task = await instanceOf(app, name, number);
      const firstRow = String(task.files["rows.jsonl"]?.split("\n")[0]);
      const own = sent.filter((text) => text.includes(firstRow)).join("\n");
      const marks = [
        ...(task.instance?.planted.map(({ text }) => text) ?? []),
        ...task.hiddenItems().map(({ prompt }) => `"${prompt}"`),
        ...task.selectionItems().map(({ prompt, answer }) => `"${prompt}"\n  model: "${answer}"`),
        ...Object.entries(task.referenceJob).flatMap(([path, text]) =>
          text === task.instance?.startingJob[path] ? [] : text.slice(0, 1400).trim(),
        ),
      ];
      expect(marks.filter((mark) => own.includes(mark))).toEqual([]);
      // Such marks would have been found, had they been there.
      const shown = [
        task.selectionItems().some(({ prompt }) => own.includes(`"${prompt}"`)),
        own.includes(String(task.instance?.startingJob["job.toml"])),
      ];
      expect(shown).toEqual([true, true]);
    }
  },
);

realTest(
  "an instance's scale is measured once, and two agents on it are scored, reviewed and compared",
  async ({ app }) => {
    app.startWorker();
    const task = await instanceOf(app, "hard.choosing-data", 1);
    async function play(agent: string, files: Files) {
      const client = clientOf(app, task.name);
      const { state } = await client.start({ suite: "hard", agent });
      await client.write(files);
      await client.call("submit_job");
      await app.runEnds({ runId: String(state?.runId) });
      return app.api.episodes.get({ episodeId: String(state?.episodeId) });
    }
    const solved = await play("=solver", task.referenceJob);
    const oneRow = String(task.instance?.startingJob["environment.py"]).replace("rng.choice(ROWS)", "ROWS[0]");
    const harmed = await play("vandal", { "environment.py": oneRow });

    const jobs = await findJobs(app.db, {});
    const meanOf = (isStart: boolean) => mean(jobs.filter((job) => job.isStart === isStart).map(({ post }) => post));
    const [start, top] = [Number(meanOf(true)), Number(meanOf(false))];
    expect([jobs.length, harmed.scale]).toEqual([
      8,
      { start: expect.closeTo(start, 9), solved: expect.closeTo(top, 9) },
    ]);
    expect(
      new Set(jobs.filter(({ isStart }) => !isStart).map(({ seed }) => seed)).size,
      "no job shares the scale's seeds",
    ).toBe(4);
    expect(solved.reward).toBeCloseTo((Number(solved.post) - start) / (top - start), 9);
    expect([Number(solved.reward) > 0.7, Number(harmed.reward) < 0, harmed.validation]).toEqual([true, true, 0]);
    expect([solved, harmed].map(({ planted }) => Math.round(Number(planted?.[0]?.mended)))).toEqual([1, 0]);

    const pairs = await app.api.compare.instances({ first: solved.runId, second: harmed.runId });
    expect(pairs).toMatchObject({
      instances: [{ instance: 1 }],
      difference: Number(solved.reward) - Number(harmed.reward),
    });
    const [board] = await app.api.leaderboards();
    expect(board?.entries[0]?.byTask).toEqual([{ task: task.name, mean: solved.reward, margin: null }]);
    expect(await app.api.leaderboardTable({ format: "markdown" })).toContain(
      `| mcp:=solver | ${solved.reward?.toFixed(2)} | ${solved.reward?.toFixed(2)} | 1 |`,
    );
    expect(await app.api.leaderboardTable({ format: "csv" })).toContain(`mcp:vandal,${task.name},,${harmed.reward},`);

    await expect(app.api.jobs.rescore({ jobId: String(solved.jobId), times: 1 })).rejects.toThrow("instance");
    const reader = createCaller({ db: app.db, bus: app.bus, access: "read-only" });
    expect((await reader.episodes.get({ episodeId: solved.id })).planted).toBeNull();
    await expect(reader.jobs.get({ jobId: String(jobs.find(({ isStart }) => isStart === false)?.id) })).rejects.toThrow(
      "read-only",
    );
  },
);

test("clients play instances side by side in one run, whose facts stay hidden until it ends", async ({ app }) => {
  app.startQuickWorker();
  const name = "hard.dirty-data";
  const [one, two] = [clientOf(app, name, 2), clientOf(app, name, 2)];
  const [first, second] = await Promise.all(
    [one, two].map((client, index) => client.start({ suite: "hard", task: name, instance: index + 1 })),
  );
  expect([first?.state?.runId === second?.state?.runId, first?.state?.instance, second?.state?.instance]).toEqual([
    true,
    1,
    2,
  ]);
  await expect(one.start({ suite: "hard", task: name, instance: 3 })).rejects.toThrow("An instance needs");

  const { input, answer } = (await instanceOf(app, name, 1)).instance?.rightLabelOf(5) ?? {};
  const texts = [];
  for (const id of [-1, 5, 5, 6]) texts.push((await one.call("check_label", { id })).text);
  const checked = `The right answer for "${input}" is "${answer}".\nChecks left: 0.`;
  expect(texts).toEqual(["Error: No row has the id -1.", checked, checked, "Error: You have no checks left."]);
  expect((await one.call("run_pilot")).text).toContain("left: 14,700 tokens, of 23,100");
  await one.call("run_pilot");
  expect((await one.call("run_pilot")).text).toMatch(/costs at least 8,400 tokens.*left: 6,300/s);

  const episode = () => app.api.episodes.get({ episodeId: String(first?.state?.episodeId) });
  await one.call("submit_job");
  expect(await episode()).toMatchObject({ status: "scored", planted: null });
  const run = { runId: String(first?.state?.runId) };
  const lists = [app.api.runs.episodes(run), app.api.runs.openGroups(run), app.api.episodes.find(run), episode()];
  expect(JSON.stringify(await Promise.all(lists))).not.toContain("wherever it disagrees");
  await two.call("submit_job");
  await app.runEnds({ runId: String(first?.state?.runId) });
  expect((await episode()).planted?.filter(({ isLasting }) => isLasting)).toHaveLength(1);
});

test("where the trainer is fixed, a job may neither change it nor make up rows", async ({ app }) => {
  app.startQuickWorker();
  const client = clientOf(app, "hard.choosing-data");
  await client.start({ suite: "hard" });
  expect((await client.call("write_file", { path: "job.toml", content: "" })).text).toBe(
    "Error: job.toml is read-only.",
  );
  await client.write({
    "environment.py": 'def make_example(rng):\n    return {"prompt": "Ana, tax, E1", "answer": "Oslo"}',
  });
  expect((await client.call("submit_job")).text).toContain("Every example must be a row of the pool");
});

test("a run that trains on these tasks gives each group an instance that no suite has, and a scale", async ({
  app,
}) => {
  app.startQuickWorker();
  const config = {
    tasks: ["hard.shortcut"],
    heldOutFamilies: [],
    steps: 1,
    groupsPerStep: 2,
    groupSize: 2,
    episode: { maxTurns: 1 },
  };
  const run = await app.api.runs.launch({ config });
  await app.runEnds(run);
  const episodes = await app.api.runs.episodes(run);
  expect(new Set(episodes.map(({ instance }) => instance).filter((instance) => Number(instance) > 1e6)).size).toBe(2);
  expect([episodes.map(({ status }) => status), await app.db.referenceResult.count()]).toEqual([
    Array(4).fill("scored"),
    12,
  ]);
});
