/** banking77's hidden eval, whose prompt lists all 77 labels, on our runtime and on llama.cpp's server, in float32. */
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { DEFAULT_BASE_MODELS, mean } from "@trainwright/core";
import { GGUF_PACKAGE } from "@trainwright/exports/convert";
import { ensureExtras, ensureRuntime, RUNTIME, readEnv, runProgram, withLlamaServer } from "@trainwright/services";
import { type ChatEndpoint, greedyModel, scoreHidden, type Task } from "@trainwright/tasks";
import { table } from "../../apps/cli/src/output.ts";
import { sandbox } from "../support/sandbox.ts";
import { rounded, type Stack, withStack } from "./harness.ts";
import type { BenchOptions, Measurement } from "./main.ts";
import { configOf, firstNode, timeJob } from "./node-job.ts";
import { sftJob, shuffledTask } from "./sft.ts";

const [TARGET, ITEMS, SFT_STEPS] = [1, 48, 8];
const MODEL = DEFAULT_BASE_MODELS.cpu;
const [SLOTS, SLOT_TOKENS] = [8, 1024];

async function timeEval(task: Task, endpoint: ChatEndpoint, slots = 1) {
  // So that the model is loaded, and each slot has the shared prompt in its cache, before the clock starts.
  const warmUp = (slot: number) => [
    { role: "system", content: task.systemPrompt },
    { role: "user", content: `Hello ${slot}` },
  ];
  await Promise.all(Array.from({ length: slots }, (_, slot) => endpoint({ messages: warmUp(slot), max_tokens: 8 })));
  const { items, seconds } = await scoreHidden(task, greedyModel(task, endpoint), { count: ITEMS });
  const replies = items.map(({ messages }) => messages.at(-1)?.content.trim());
  return { itemsASecond: rounded(ITEMS / Number(seconds), 2), replies };
}

async function race(stack: Stack, task: Task, name: string, digest?: string) {
  const ours = await timeEval(task, firstNode(stack).evalEndpoint(MODEL, digest));
  console.error(`${name}, ours: ${ours.itemsASecond} items a second`);

  const [file, gguf] = [join(stack.folder, `${name}.gguf`), await ensureExtras(readEnv(), "gguf", [GGUF_PACKAGE])];
  const weights = digest ? [join(stack.folder, "weights-cache/node-1"), digest] : [];
  await runProgram(
    [await ensureRuntime(readEnv()), join(import.meta.dirname, "float32_gguf.py"), file, MODEL, ...weights],
    {
      env: { PYTHONPATH: `${RUNTIME}:${gguf}` },
    },
  );
  const flags = {
    ...{ model: file, threads: availableParallelism(), parallel: SLOTS, "ctx-size": SLOTS * SLOT_TOKENS },
    // On a CPU and in float32, its flash attention is the slower kernel.
    ...{ "cache-type-k": "f32", "cache-type-v": "f32", "flash-attn": "off" },
  };
  const llama = await withLlamaServer({ flags }, (complete) => timeEval(task, complete, SLOTS));
  console.error(`${name}, llama.cpp: ${llama.itemsASecond} items a second`);
  return {
    name,
    ours: ours.itemsASecond,
    llama: llama.itemsASecond,
    ratio: rounded(ours.itemsASecond / llama.itemsASecond, 2),
    sameReplies: rounded(Number(mean(ours.replies.map((reply, index) => Number(reply === llama.replies[index])))), 2),
  };
}

export async function hiddenEval(options: BenchOptions): Promise<Measurement> {
  const [{ task }, files] = [await shuffledTask(options, "banking77", SFT_STEPS), sftJob(SFT_STEPS)];
  const races = await withStack(
    ["data", "runtimes"],
    async (stack) => {
      const untrained = await race(stack, task, "untrained");
      const job = { task, files, config: configOf(task, files), seed: 1 };
      const { weightsDigest } = await timeJob(firstNode(stack), sandbox, job);
      return [untrained, await race(stack, task, "trained", weightsDigest)];
    },
    1,
  );
  const value = Math.min(...races.map(({ ratio }) => ratio));
  return {
    value,
    unit: "times llama.cpp's items a second",
    meetsTarget: value >= TARGET,
    details: { races },
    text: table(["model", "ours", "llama.cpp", "ratio", "same replies"], races.map(Object.values)),
  };
}
