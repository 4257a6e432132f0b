/** Fills a home with made-up rows, in the proportions of a real one: 5 groups of 8 a step, and 47 events an episode. */
import { callMessage, type EpisodeEvent, type EvalItem } from "@trainwright/core";
import { createBaselineEval, gramsOf, saveBaseline, saveEvalOutcome, sumFinalRows, textsOf } from "@trainwright/db";
import { withPg } from "@trainwright/db/migrate";
import { tasksOfRun } from "@trainwright/tasks";
import type { Stack } from "./harness.ts";

const EVENTS = 47;
const LONG_TRANSCRIPT = 10_000;
/** As many as banking77 has. */
const EVAL_ITEMS = 3080;
const STUDY = { seeds: 10, vary: { learningRate: [1e-5, 2e-5, 4e-5, 8e-5] }, control: true };
const STUDY_STEPS = 20;
const FILE = "def reward(example, messages):\n    return float(messages[-1]['content'] == example['answer'])\n".repeat(
  4,
);
const TURN: EpisodeEvent = {
  kind: "assistant",
  cutOff: false,
  message: { ...callMessage("write_file", { path: "environment.py", content: FILE }), content: "Next, the reward." },
};
const RESULT: EpisodeEvent = {
  kind: "tool_result",
  callId: "call",
  content: "Wrote environment.py.",
  isError: false,
  wrote: { path: "environment.py", content: FILE },
};

/** Episode "e1" has the long transcript, and job "j1". */
async function storeLargeRun({ api, db, addresses }: Stack, steps: number): Promise<string> {
  const { runId } = await api.runs.launch({ config: { steps, groupsPerStep: 5, mode: "train" } });
  const tasks = (await tasksOfRun(db, (await api.runs.get({ runId })).config)).played.map(({ name }) => name);
  const baselines = {
    create: tasks.map((taskId) => ({
      baseModel: "nano-large",
      eval: { create: { taskId, split: "hidden" as const, score: 0.3, cutOffShare: 0 } },
    })),
  };
  await db.run.update({
    where: { id: runId },
    data: { baselines, stepsDone: steps, status: "completed", preparedAt: new Date() },
  });

  await withPg(addresses.databaseUrl, async (client) => {
    const [run, literal] = [
      client.escapeLiteral(runId),
      (value: object) => client.escapeLiteral(JSON.stringify(value)),
    ];
    const taskOf = (group: string) => `(ARRAY['${tasks.join("','")}'])[1 + ${group} % ${tasks.length}]`;
    const episodes = `generate_series(1, ${steps * 40}) n`;
    await client.query(`
      SELECT setseed(0.5);
      INSERT INTO "Step" ("runId", number, metrics, "trainedAt")
        SELECT ${run}, n, json_build_object('tokens', 9000, 'loss', random(), 'kl', random() / 100, 'entropy', random(), 'gradNorm', random()), now()
        FROM generate_series(1, ${steps}) n;
      INSERT INTO "Group" (id, "runId", number, "taskId", checkpoint, step, "hasSignal", "finishedAt")
        SELECT 'g' || n, ${run}, n, ${taskOf("n")}, greatest(0, (n + 4) / 5 - 3), (n + 4) / 5, true, now() FROM generate_series(1, ${steps * 5}) n;
      INSERT INTO "Job" (id, "runId", "taskId", "filesJson", seed, status, "baseModel", "trainSeconds")
        SELECT 'j' || n, ${run}, ${taskOf("(n + 7) / 8")}, ${literal({ "environment.py": FILE })}, 0, 'succeeded', 'nano-large', 9
        FROM ${episodes} WHERE n % 5 > 0;
      INSERT INTO "Eval" (id, "jobId", "taskId", split, score) SELECT id, id, "taskId", 'hidden', random() FROM "Job" WHERE "runId" = ${run};
      INSERT INTO "Episode" (id, "runId", "groupId", number, status, ending, attempts, "jobId", reward, validation, quality, speed,
          penalty, verbosity, uplift, post, "postCutOff", advantage, "usedBaselines", "learningRate", "primeRlKeys", failures)
        SELECT 'e' || n, ${run}, 'g' || (n + 7) / 8, 1 + (n - 1) % 8, 'scored', 'submitted', 1 + n % 3, CASE WHEN n % 5 > 0 THEN 'j' || n END,
          random(), random(), random(), random(), 0, 0, random(), random(), 0, random() - 0.5, n % 2 = 0, random() / 100, '{optimizer}',
          CASE WHEN n % 3 > 0 THEN ARRAY['probe: error ' || n % 40] ELSE '{}' END FROM ${episodes};
      INSERT INTO "EpisodeEvent" ("episodeId", seq, "eventJson")
        SELECT 'e' || n, seq, CASE WHEN seq % 2 = 0 THEN ${literal(TURN)} ELSE ${literal(RESULT)} END
        FROM ${episodes}, generate_series(0, CASE WHEN n = 1 THEN ${LONG_TRANSCRIPT} ELSE ${EVENTS} END - 1) seq;
      INSERT INTO "EpisodeIndex" SELECT 'e' || n, '{${gramsOf([TURN, RESULT].flatMap(textsOf))}}' FROM ${episodes};
      INSERT INTO "LedgerEntry" (step, kind, "runId", "episodeId", "inputTokens", "outputTokens", "costUsd", "createdAt")
        SELECT (n + 39) / 40, 'llm', ${run}, 'e' || n, 9000, 300, 0.005, now() - (${steps * 40} - n) * interval '1 minute' FROM ${episodes}, generate_series(1, ${EVENTS >> 1});
      INSERT INTO "LedgerEntry" (step, kind, phase, "runId", "jobId", seconds, "costUsd", "createdAt")
        SELECT (n + 39) / 40, 'node', 'busy', ${run}, 'j' || n, 600, 0.2, now() - (${steps * 40} - n) * interval '1 minute' FROM ${episodes} WHERE n % 5 > 0;`);
    // As the engine does after each step.
    await sumFinalRows(db, runId);
  });
  return runId;
}

async function storeEvals({ db }: Stack): Promise<void> {
  for (const [kind, wrongEvery] of [
    ["model", 10],
    ["untrained", 2],
  ] as const) {
    const items = Array.from({ length: EVAL_ITEMS }, (_, index): EvalItem => {
      const [answer, score] = [`label_${index % 77}`, Number(index % wrongEvery > 0)];
      const reply = score ? answer : "another_label";
      const prompt = `Why has payment ${index} not shown up in my account after so many days?`;
      return {
        index,
        answer,
        reply,
        score,
        messages: [
          { role: "user", content: prompt },
          { role: "assistant", content: reply },
        ],
      };
    });
    const outcome = {
      name: kind,
      costUsd: null,
      score: 1 - 1 / wrongEvery,
      cutOffShare: 0,
      itemScores: items.map(({ score }) => score),
      seconds: 60,
      breakdown: null,
      items,
    };
    if (kind === "model") await saveEvalOutcome(db, "j1", outcome);
    else
      await saveBaseline(
        db,
        "j1",
        kind,
        await createBaselineEval(db, { task: "multi-hop-2", split: "hidden" }, outcome),
      );
  }
}

/** 50 runs, with their episodes' rewards and no transcripts. */
async function storeStudy({ api, db, addresses }: Stack): Promise<string> {
  const { studyId } = await api.studies.launch({ config: { steps: STUDY_STEPS }, study: STUDY });
  await db.run.updateMany({
    where: { studyId },
    data: { stepsDone: STUDY_STEPS, status: "completed", preparedAt: new Date() },
  });
  await withPg(addresses.databaseUrl, (client) =>
    client.query(`
      INSERT INTO "Group" (id, "runId", number, "taskId", checkpoint, step, "hasSignal", "finishedAt")
        SELECT r.id || '-' || n, r.id, n, 'multi-hop-2', 0, (n + 1) / 2, true, now()
        FROM "Run" r, generate_series(1, ${STUDY_STEPS * 2}) n WHERE r."studyId" IS NOT NULL;
      INSERT INTO "Episode" (id, "runId", "groupId", number, status, ending, attempts, reward, validation, quality, speed, penalty, verbosity)
        SELECT g.id || '-' || n, g."runId", g.id, n, 'scored', 'submitted', 1, random(), random(), random(), random(), 0, 0
        FROM "Group" g JOIN "Run" r ON r.id = g."runId", generate_series(1, 8) n WHERE r."studyId" IS NOT NULL;`),
  );
  return studyId;
}

export type Stored = Record<"runId" | "studyId", string>;

export async function storeLargeHome(stack: Stack, steps: number): Promise<Stored> {
  const [runId, studyId] = [await storeLargeRun(stack, steps), await storeStudy(stack)];
  await storeEvals(stack);
  await withPg(stack.addresses.databaseUrl, (client) => client.query("VACUUM ANALYZE"));
  return { runId, studyId };
}
