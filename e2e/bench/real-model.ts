/** Does a job lift a real public model, by GRPO and by SFT? And does its download answer as it did here? */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, jobModelFolder } from "@trainwright/api";
import { RuntimeClient } from "@trainwright/compute";
import { type Files, formatEval, formatScore, messageOf } from "@trainwright/core";
import type { Db } from "@trainwright/db";
import { converse, findTask, greedyModel, type Task } from "@trainwright/tasks";
import { jobStepLine } from "../../apps/cli/src/follow.ts";
import { table } from "../../apps/cli/src/output.ts";
import { SetupError } from "../../apps/cli/src/run-program.ts";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { writeFiles } from "../../apps/cli/src/write-files.ts";
import { temporaryHome } from "../support/home.ts";
import { repliesByModelCard } from "../support/model-card.ts";
import { withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { ticketsCsv } from "./tickets.ts";

const MODELS = ["Qwen/Qwen3-0.6B", "HuggingFaceTB/SmolLM2-135M-Instruct"];
const TARGET = { lift: 0.2, seconds: 1800 };
const TICKETS_PER_LABEL = 250;

/**
 * An untrained model seldom says a bare label, so naming the right one earns something, and half the training
 * prompts ask for one word. A wrong label costs, or the model settles on one label and stops exploring.
 * A reply has room to run on past its label, or the model is never paid for stopping.
 */
function grpoJob(model: string, task: Task): Files {
  return {
    "job.toml": `base_model = "${model}"
[train]
steps = 60
learning_rate = 3e-4
groups_per_step = 8
group_size = 16
max_tokens = 6
lora_rank = 16
`,
    "environment.py": `${task.referenceJob["environment.py"]}

LABELS = {item["answer"] for item in ITEMS}


def make_example(rng):
    item = rng.choice(ITEMS)
    return {"prompt": item["input"] + rng.choice(["", "\\nOne word:"]), "answer": item["answer"]}


def reward(example, messages):
    reply = normalize(messages[-1]["content"])
    named = [label for label in LABELS if label in reply]
    return 1 + (reply in LABELS) if named == [example["answer"]] else -0.3 * bool(named)
`,
  };
}

async function firstAvailable(runtime: RuntimeClient): Promise<string> {
  for (const model of MODELS) {
    try {
      await runtime.revisionOf(model);
      return model;
    } catch (error) {
      console.error(messageOf(error));
    }
  }
  throw new SetupError(`None of ${MODELS.join(", ")} could be had.`);
}

async function train(api: Api, task: Task, files: Files) {
  const startedAt = performance.now();
  const id = await api.jobs.submit({ task: task.name, files });
  for (let shown = 0; ; await sleep(1000)) {
    const job = await api.jobs.get(id);
    for (const report of job.steps.slice(shown)) console.error(jobStepLine(report));
    shown = job.steps.length;
    if (job.status === "succeeded") return { ...job, seconds: Math.round((performance.now() - startedAt) / 1000) };
    if (job.isFinished) throw new SetupError(`The job ${job.status}: ${job.errors.join(" ")}`);
  }
}

/** On how many hidden items the downloaded folder gives the runtime's reply, whether or not it was cut off. */
async function agreement(
  db: Db,
  runtime: RuntimeClient,
  task: Task,
  job: { jobId: string; weightsDigest: string | null },
) {
  const [items, digest, { folder, remove }] = [task.hiddenItems(), String(job.weightsDigest), await temporaryHome()];
  const model = greedyModel(task, runtime.chatEndpoint("trained", digest));
  const here = await runtime.withWeights(digest, () => Promise.all(items.map((item) => converse(task, item, model))));
  writeFiles(join(folder, "model"), (await jobModelFolder(db, job.jobId)).files);
  const there = await repliesByModelCard(
    join(folder, "model"),
    items.map(({ prompt }) => prompt),
  ).finally(remove);
  return here.filter(({ messages }, index) => messages.at(-1)?.content === there[index]).length;
}

export function realModel(): Promise<Measurement> {
  return withStack(TRAINING_SERVICES, async ({ api, db, addresses }) => {
    const runtime = new RuntimeClient(addresses.policyUrl, addresses.runtimeToken, db);
    const model = await firstAvailable(runtime);
    const fileBase64 = Buffer.from(ticketsCsv(TICKETS_PER_LABEL)).toString("base64");
    const { name, hidden, majorityBaseline } = await api.tasks.add({
      name: "tickets",
      fileBase64,
      baseModels: [model],
    });
    const task = await findTask(db, name);

    const results = [];
    for (const [method, files] of Object.entries({ grpo: grpoJob(model, task), sft: task.referenceJob })) {
      console.error(`Training ${model} by ${method}…`);
      const job = await train(api, task, files);
      const { pre, preCutOff, post, postCutOff, seconds, device } = job;
      // Over the majority baseline too, which is all that learning the format could earn.
      const lift = Number(post) - Math.max(Number(pre), Number(majorityBaseline));
      const sameAnswers = await agreement(db, runtime, task, job);
      results.push({ method, device, pre, preCutOff, post, postCutOff, lift, seconds, sameAnswers });
    }

    const rows = results.map((each) => [
      each.method,
      formatEval(each.pre, each.preCutOff),
      formatEval(each.post, each.postCutOff),
      formatScore(each.lift),
      each.seconds,
      `${each.sameAnswers} of ${hidden}`,
    ]);
    const value = Number(Math.min(...results.map(({ lift }) => lift)).toFixed(3));
    return {
      value,
      unit: `is the smaller lift of ${model}`,
      meetsTarget:
        value >= TARGET.lift && results.every((each) => each.seconds <= TARGET.seconds && each.sameAnswers === hidden),
      details: { model, majorityBaseline, results },
      text: table(["method", "before", "after", "lift", "seconds", "download agrees"], rows),
    };
  });
}
