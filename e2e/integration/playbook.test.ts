import { forkOf, inSuite, overlay, playbookText, type RunConfigInput } from "@trainwright/core";
import { findJobs, loadConversations } from "@trainwright/db";
import { withPg } from "@trainwright/db/migrate";
import { findTask } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { Player } from "../../apps/cli/src/mcp/player.ts";
import { retrospective } from "../../packages/exports/src/retrospective.ts";
import { type App, realTest, test } from "../support/app.ts";
import { startChatApi, type Turn } from "../support/chat-api.ts";
import { flushRedis } from "../support/flush-redis.ts";
import { PEOPLE_CSV, TASK, withSteps } from "../support/jobs.ts";
import { Outsider } from "../support/outside.ts";
import { adding, LESSONS, startLearner } from "../support/playbook.ts";

const JOB = withSteps(TASK.referenceJob, 1);
const GOOD_LINE = `- ${LESSONS.good}`;

async function learner(write: (calls: number) => Turn, jobs = { poor: JOB, good: JOB }) {
  const api = await startLearner(jobs, write);
  onTestFinished(api.close);
  return api;
}

/** The stand-ins' scores mean nothing, so only a valid job is paid. */
const launch = (app: App, config: RunConfigInput) =>
  app.launch(
    overlay(
      { learner: "playbook", playbook: { checks: 1, tests: 0 }, reward: { qualityWeight: 0, speedWeight: 0 } },
      config,
    ),
  );
const textsOf = async (app: App, run: { runId: string }) =>
  (await app.api.playbooks.get(run)).checkpoints.map(({ lines }) => playbookText(lines));

realTest(
  "on a user's own task, a lesson raises the reward, and the gain comes from items that chose nothing",
  async ({ app }) => {
    const fileBase64 = Buffer.from(PEOPLE_CSV).toString("base64");
    await app.api.tasks.add({ name: "people", fileBase64, baseModels: ["nano-large"] });
    const task = await findTask(app.db, "people");
    const jobAt = (steps: number) => ({
      ...task.referenceJob,
      "job.toml": `base_model = "nano-large"\n[[stages]]\nmethod = "sft"\nsteps = ${steps}\nlearning_rate = 3e-3\ngroups_per_step = 1\n`,
    });
    const [trained] = String(task.files["data/train.jsonl"]).split("\n");
    const quote = `For "${JSON.parse(String(trained)).input.toUpperCase()}", say Ana.`;
    const { agent, requests } = await learner(() => adding(LESSONS.good, quote), { poor: jobAt(1), good: jobAt(40) });
    app.startWorker();
    const config = { preset: "playbook" as const, agent, tasks: ["people"], steps: 2, groupsPerStep: 1, groupSize: 2 };
    const run = await app.api.runs.launch({ config: { ...config, playbook: { checks: 1, tests: 2 } } });
    const { steps } = await app.runEnds(run);

    const { checkpoints, revisions } = await app.api.playbooks.get(run);
    expect(await textsOf(app, run)).toEqual(["", GOOD_LINE, GOOD_LINE]);
    expect([revisions.map(({ stage }) => stage), revisions[0]?.edits.map(({ refusal }) => refusal)]).toEqual([
      ["kept", "tied"],
      [null, "It quotes an item."],
    ]);
    expect(Number(steps[1]?.reward) - Number(steps[0]?.reward)).toBeGreaterThan(0.15);

    const [episodes, jobs] = [await app.api.runs.episodes(run), await findJobs(app.db, {})];
    const splits = episodes.map(({ role, jobId }) => `${role} ${jobs.find(({ id }) => id === jobId)?.split}`);
    expect(new Set(splits)).toEqual(
      new Set(["null selection", "incumbent selection", "candidate selection", "test hidden"]),
    );
    const testsAt = (checkpoint: number) =>
      episodes.filter((each) => each.role === "test" && each.checkpoint === checkpoint);
    const [before, after] = [0, 2].map((step) =>
      testsAt(step).reduce((total, { reward }) => total + Number(reward) / 2, 0),
    );
    const gain = checkpoints[2]?.gains.own;
    expect([gain?.pairs, gain?.mean]).toEqual([2, expect.closeTo(Number(after) - Number(before), 9)]);
    expect(gain?.mean).toBeGreaterThan(0.15);
    const seeds = (checkpoint: number) =>
      testsAt(checkpoint).map(({ jobId }) => jobs.find(({ id }) => id === jobId)?.seed);
    expect([seeds(2), new Set(seeds(0)).size]).toEqual([seeds(0), 2]);

    const better = episodes.find(({ step, advantage }) => step === 1 && Number(advantage) > 0);
    expect(checkpoints[1]?.lines[0]?.source?.episodeIds).toEqual([better?.episodeId]);
    expect(requests[0]).toContain(`Reward: ${better?.reward?.toFixed(3)}`);
    expect(task.hiddenItems().filter(({ prompt }) => requests[0]?.includes(prompt))).toEqual([]);
    expect(await retrospective(app.db, run.runId)).toMatch(
      RegExp(`## Playbook\\s+\`+markdown\\n${GOOD_LINE}\\n[^]*Kept 1 edit[^]*Selection score`),
    );
    const { files } = await app.api.playbooks.skill({ runId: run.runId, step: 2, name: "my-skill" });
    expect(files["SKILL.md"]).toMatch(RegExp(`^---\\nname: my-skill\\ndescription: .*\\n---\\n[^]*${GOOD_LINE}\\n$`));
    expect(files["README.md"]).toMatch(
      RegExp(`gain of \\+${gain?.mean?.toFixed(2)}.*held-out tasks has not been measured.*may not hold elsewhere`, "s"),
    );
  },
);

test("a harmful edit is refused, and the writer is then shown it", async ({ app }) => {
  const { agent, requests } = await learner((calls) => adding(calls === 1 ? LESSONS.harmful : LESSONS.good));
  app.startQuickWorker();
  const run = await launch(app, { agent, steps: 2, playbook: { start: "# Mine\r\n" } });
  await app.runEnds(run);
  expect(await textsOf(app, run)).toEqual(["# Mine", "# Mine", `# Mine\n${GOOD_LINE}`]);
  expect(requests.map((request) => request.includes(LESSONS.harmful))).toEqual([false, true]);
  expect(requests[1]).toMatch(/1: # Mine\n\n# Edits that were refused\n.*fell from 0.\d+ to -0.10/);
  expect(
    requests.map((request) => request.match(/^\[\S+, problem 1. Reward: [\d.]+\]\nIn job.toml/gm)?.length),
  ).toEqual([undefined, 2]);
  expect(requests[1]?.match(/# Mine/g), "the episodes' own copies are left out").toHaveLength(1);
});

test("a test that errored and was played again is whole", async ({ app }) => {
  const { agent } = await learner(() => adding());
  app.startQuickWorker();
  const run = await launch(app, { agent, heldOutFamilies: ["routing"], playbook: { tests: 1 } });
  await app.runEnds(run);
  const { id: groupId } = await app.db.group.findFirstOrThrow({ where: { isHeldOut: true, role: null } });
  await app.db.episode.create({ data: { ...run, groupId, number: 2, status: "errored" } });
  const [{ heldOut }, { families }] = [await app.api.runs.get(run), await app.api.runs.curves(run)];
  expect([...heldOut, ...families].map(({ isPartial }) => isPartial)).toEqual([false, false, false]);
});

test("a kill before any of a step's writes loses nothing, and applies no edit twice", async ({ app }) => {
  const { agent, requests } = await learner(() => adding(LESSONS.good));
  const sql = async (text: string) => void (await withPg(app.databaseUrl, (client) => client.query(text)));
  // Every write hangs at its first try, and goes through at its second.
  await sql(`
    CREATE SEQUENCE tries;
    CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(nextval('tries') % 2 * 600); RETURN NEW; END $$;
    CREATE TRIGGER hang BEFORE INSERT OR UPDATE ON "Revision" FOR EACH ROW EXECUTE FUNCTION hang();
    CREATE TRIGGER hang BEFORE INSERT ON "Group" FOR EACH ROW WHEN (NEW.role = 'candidate') EXECUTE FUNCTION hang();
    CREATE TRIGGER hang BEFORE INSERT ON "Playbook" FOR EACH ROW WHEN (NEW.step > 0) EXECUTE FUNCTION hang();`);
  onTestFinished(() => sql("DROP FUNCTION hang CASCADE; DROP SEQUENCE tries"));
  const hung = () =>
    app.db.$queryRaw<
      { pid: number }[]
    >`SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`;

  const run = await launch(app, { agent });
  const seen: string[] = [];
  for (const _ of ["request", "reply", "edits", "groups", "check", "playbook"]) {
    const stop = app.startQuickWorker({ sweepEveryMs: 200 });
    await expect.poll(hung).toHaveLength(1);
    const stopped = stop();
    await app.db.$queryRaw`SELECT pg_terminate_backend(${(await hung())[0]?.pid}::int, 5000)`;
    await stopped;
    await flushRedis(app.redisUrl);
    seen.push(`${(await app.api.playbooks.get(run)).revisions[0]?.stage}, ${requests.length}`);
  }
  // Only the call whose reply was lost is made again, and both are in the ledger.
  expect(seen).toEqual(["undefined, 0", "writing, 1", "judging, 2", "checking, 2", "checking, 2", "kept, 2"]);
  app.startQuickWorker();
  app.startQuickWorker();
  await app.runEnds(run);
  const billed = await app.db.ledgerEntry.findMany({ where: { kind: "update" } });
  expect([
    await textsOf(app, run),
    requests.length,
    billed.map(({ costUsd }) => costUsd),
    await app.db.episode.count(),
  ]).toEqual([["", GOOD_LINE], 2, [0.0011, 0.0011], 4]);
});

test("a writer that is too dear, unreadable or down pauses the run, and the playbook stays", async ({ app }) => {
  const { agent, requests: own } = await learner(() => adding());
  const down = { refusal: { status: 500, message: "Down" } };
  const turns: Turn[] = [{ text: ["Hm."] }, { text: ['{"edits": [{"op": "add"}]}'] }, { text: ['{"edits": ['] }];
  const writer = await startChatApi(() => turns.shift() ?? down);
  onTestFinished(writer.close);
  app.startQuickWorker({ maxFailures: 2 });
  const prices = { inputPriceUsdPerMillion: 1, outputPriceUsdPerMillion: 1000 };
  const playbook = { start: "Mine", writer: "anthropic:model", baseUrl: writer.url, ...prices };
  const run = await launch(app, { agent, budgetUsd: 1, playbook });
  expect([(await app.runEnds(run, "paused")).pauseCause, writer.calls]).toEqual(["budget", []]);

  await app.api.runs.resume({ ...run, budgetUsd: 100 });
  expect((await app.runEnds(run, "paused")).pauseReason).toMatch(/last 3 replies could not be read/);
  expect(writer.calls.map(({ body }) => body.match(/could not be read. (\S+)/)?.[1])).toEqual([
    undefined,
    "It",
    "edits.0.text:",
  ]);
  await app.api.runs.resume(run);
  expect([(await app.runEnds(run, "paused")).pauseReason, await textsOf(app, run)]).toEqual([
    expect.stringContaining("Down"),
    ["Mine"],
  ]);

  turns.push(adding(LESSONS.good));
  await app.api.runs.resume(run);
  await app.runEnds(run);
  expect([(await textsOf(app, run)).at(-1), own]).toEqual([`Mine\n${GOOD_LINE}`, []]);
});

test("a playbook is forked, edited, evaluated, studied and imitated, and outlives its run in a fork", async ({
  app,
}) => {
  const { agent, calls } = await learner(() => adding(LESSONS.good));
  app.startQuickWorker();
  const run = await launch(app, { agent, playbook: { start: "Mine" } });
  const { config, name, bestCheckpoint } = await app.runEnds(run);
  const from = { ...run, step: Number(bestCheckpoint) };

  await expect(
    app.api.runs.launch({ config: { ...forkOf(name, config, "evaluate"), learner: "grpo" }, from }),
  ).rejects.toThrow("keeps its parent's playbook");
  const evaluation = await app.api.runs.launch({
    config: {
      ...inSuite("quick", forkOf(name, config, "evaluate")),
      tasks: [TASK.name],
      groupsPerStep: 1,
      groupSize: 1,
    },
    from,
  });
  await app.runEnds(evaluation);
  expect(JSON.parse(String(calls.at(-1)?.body)).messages[1].content).toMatch(
    RegExp(`Your playbook\\n.*\\nMine\\n${GOOD_LINE}$`),
  );
  expect((await app.api.leaderboards())[0]?.entries[0]?.agent).toMatch(
    RegExp(`^openai:model with playbook \\w+ \\(${name}, checkpoint 1\\)$`),
  );

  const plan = await app.api.imitation.plan({
    runIds: [run.runId],
    settings: { agent: { model: "nano-agent" }, steps: 1, imitate: { minReward: 0 } },
  });
  const imitation = await app.api.runs.launch({ config: plan.config });
  const imitated = JSON.stringify(await loadConversations(app.db, imitation.runId, [0, 1, 2, 3]));
  expect([plan.episodes, imitated.includes("## Task"), /playbook|Mine/.test(imitated)]).toEqual([4, true, false]);

  const edited = overlay(forkOf(name, config), {
    playbook: { start: `${GOOD_LINE}\nNew` },
    agent: { model: "openai:other" },
  });
  const { studyId } = await app.api.studies.launch({ config: edited, study: { seeds: 1, control: true }, from });
  const { arms } = await app.api.studies.get({ studyId });
  const control = { runId: String(arms.find(({ isControl }) => isControl)?.runs[0]?.runId) };
  await app.runEnds(control);
  await app.api.runs.delete(run);
  const { checkpoints, revisions, sources } = await app.api.playbooks.get(control);
  expect([checkpoints[1]?.lines.map(({ text, source }) => [text, source?.step]), revisions, sources]).toEqual([
    [
      [GOOD_LINE, 1],
      ["New", undefined],
    ],
    [],
    [],
  ]);
});

test("an MCP client plays the preset's instances and writes the playbook, and no instance serves two ends", async ({
  app,
}) => {
  app.startQuickWorker();
  const config = { preset: "playbook" as const, agent: { model: "mcp:me" }, steps: 1, groupsPerStep: 1, groupSize: 2 };
  const tasks = { tasks: ["hard.shortcut"], heldOutFamilies: ["hard.dirty-data"] };
  const { runId } = await app.api.runs.launch({
    config: { ...config, ...tasks, playbook: { checks: 1, tests: 1 } },
  });
  const lead = new Player(async () => ({ api: app.api }));
  let request = "";
  for (let work = ""; !work.includes("completed"); work = (await lead.listWork(runId)).paragraphs.join("\n")) {
    for (const [episode] of work.matchAll(/^\w+(?= \(hard)/gm)) {
      const client = new Outsider(app.api);
      const { text } = await client.start({ episode });
      const { number } = await app.api.episodes.get({ episodeId: episode });
      // The stand-ins get no ticket right, so the group would be tied.
      if (number === 2)
        await app.db.episode.updateMany({ where: { group: { isHeldOut: false }, number: 1 }, data: { reward: 0.5 } });
      expect(text).toContain("Play only this one");
      await client.call("submit_job");
    }
    if (!work.includes("start_edits")) continue;
    request = (await lead.startEdits(runId, 1)).paragraphs.join("\n");
    await expect(lead.submitEdits(runId, "Be good.")).rejects.toThrow("Send it again");
    await lead.submitEdits(runId, String(adding(LESSONS.good).text?.join("")));
    await expect(lead.submitEdits(runId, '{"edits": []}')).rejects.toThrow("No step waits");
  }

  const groups = await app.db.group.findMany({ orderBy: [{ isHeldOut: "asc" }, { number: "asc" }] });
  const range = (instance: number | null) =>
    ["test", "check", "training"][[1e5, 1e6].filter((from) => Number(instance) >= from).length];
  expect(
    groups.map(({ role, checkpoint, taskId, instance }) => `${checkpoint} ${role} ${taskId} ${range(instance)}`),
  ).toEqual([
    "0 null hard.shortcut training",
    ...["0 test hard.shortcut test", "0 null hard.dirty-data test"],
    ...["0 incumbent hard.shortcut check", "0 candidate hard.shortcut check"],
    ...["1 test hard.shortcut test", "1 null hard.dirty-data test"],
  ]);
  const [{ heldOut }, { checkpoints }] = [await app.api.runs.get({ runId }), await app.api.playbooks.get({ runId })];
  expect([heldOut.map(({ episodes }) => episodes), checkpoints[1]?.gains.heldOut?.tasks]).toEqual([
    [1, 1],
    ["hard.dirty-data"],
  ]);
  const { planted } = await app.api.episodes.get({
    episodeId: String(checkpoints[1]?.lines[0]?.source?.episodeIds[0]),
  });
  expect([
    planted?.length,
    planted?.filter(({ text }) => request.includes(text)),
    request.includes("page 1 of 1"),
  ]).toEqual([12, [], true]);
});

test("an open model plays with a playbook and its untrained weights, and is its own writer", async ({ app }) => {
  app.startQuickWorker();
  await expect(launch(app, {})).rejects.toThrow("cannot read a playbook");
  const run = await launch(app, {
    agent: { model: "nano-large" },
    groupSize: 6,
    reward: { qualityWeight: 1 },
    playbook: { start: "Mine" },
  });
  expect((await app.runEnds(run, "paused")).pauseReason).toContain("could not be read");
  const opening = await app.db.episodeEvent.findFirstOrThrow({ where: { seq: 1 } });
  expect([await app.db.checkpoint.count(), opening.eventJson.includes("\\nMine")]).toEqual([1, true]);
});
