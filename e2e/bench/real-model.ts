/** Does a job lift a real public model, by GRPO and by SFT? And does its download answer as it did here? */
import { join } from "node:path";
import { adapterExporter, type Context } from "@trainwright/api";
import { RuntimeClient } from "@trainwright/compute";
import { type Files, formatEval, formatScore, messageOf } from "@trainwright/core";
import { jobModelFolder } from "@trainwright/exports";
import { SetupError } from "@trainwright/services";
import { converse, findTask, greedyModel, type Task } from "@trainwright/tasks";
import { table } from "../../apps/cli/src/output.ts";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { writeFiles } from "../../apps/cli/src/write-files.ts";
import { temporaryHome } from "../support/home.ts";
import { repliesByModelCard } from "../support/model-card.ts";
import { trainedJob } from "./following.ts";
import { withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { ticketsCsv } from "./tickets.ts";

const MODELS = ["Qwen/Qwen3-0.6B", "HuggingFaceTB/SmolLM2-135M-Instruct"];
const TARGET = { lift: 0.2, seconds: 1800 };
/** With a reward that could not see a cut-off, these two never learned to stop. */
const GRPO_SEEDS = [1, 3];
const TICKETS_PER_LABEL = 250;

/**
 * An untrained model seldom says a bare label, so naming the right one earns something, and more the less else is
 * said. Half the training prompts ask for one word. A wrong label costs, or the model settles on one label and stops
 * exploring. A reply that is cut off costs too, as the eval counts it as wrong.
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
    naming = 1 + len(named[0]) / len(reply) if named == [example["answer"]] else -0.3 * bool(named)
    return naming - 0.5 * messages[-1].get("cut_off", False)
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

/** On how many hidden items the downloaded folder gives the runtime's reply, whether or not it was cut off. */
async function agreement(
  context: Context,
  runtime: RuntimeClient,
  task: Task,
  job: { jobId: string; weightsDigest: string | null },
) {
  const [items, digest, { folder, remove }] = [task.hiddenItems(), String(job.weightsDigest), await temporaryHome()];
  const model = greedyModel(task, runtime.evalEndpoint("trained", digest));
  const here = await runtime.withWeights(digest, () => Promise.all(items.map((item) => converse(task, item, model))));
  writeFiles(join(folder, "model"), (await jobModelFolder(context.db, job.jobId, adapterExporter(context))).files);
  const there = await repliesByModelCard(
    join(folder, "model"),
    items.map(({ prompt }) => prompt),
  ).finally(remove);
  return here.filter(({ messages }, index) => messages.at(-1)?.content === there[index]).length;
}

export function realModel(): Promise<Measurement> {
  return withStack(TRAINING_SERVICES, async (stack) => {
    const { api, db, addresses } = stack;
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
    const jobs = [
      ...GRPO_SEEDS.map((seed) => ({ method: "grpo", seed, files: grpoJob(model, task) })),
      { method: "sft", seed: 0, files: task.referenceJob },
    ];
    for (const { method, seed, files } of jobs) {
      console.error(`Training ${model} by ${method}, with seed ${seed}…`);
      const job = await trainedJob(api, { task: name, files, seed });
      const { pre, preCutOff, post, postCutOff, seconds, device } = job;
      // Over the majority baseline too, which is all that learning the format could earn.
      const lift = Number(post) - Math.max(Number(pre), Number(majorityBaseline));
      const sameAnswers = await agreement(stack, runtime, task, job);
      results.push({ method, seed, device, pre, preCutOff, post, postCutOff, lift, seconds, sameAnswers });
      console.error(JSON.stringify(results.at(-1)));
    }

    const rows = results.map((each) => [
      each.method,
      each.seed,
      formatEval(each.pre, each.preCutOff),
      formatEval(each.post, each.postCutOff),
      formatScore(each.lift),
      each.seconds,
      `${each.sameAnswers} of ${hidden}`,
    ]);
    const value = Number(Math.min(...results.map(({ lift }) => lift)).toFixed(3));
    return {
      value,
      unit: `is the smallest lift of ${model}`,
      meetsTarget:
        value >= TARGET.lift && results.every((each) => each.seconds <= TARGET.seconds && each.sameAnswers === hidden),
      details: { model, majorityBaseline, results },
      text: table(["method", "seed", "before", "after", "lift", "seconds", "download agrees"], rows),
    };
  });
}
