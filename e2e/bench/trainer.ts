/** Our trainer, through a node and the sandbox, beside TRL's, which calls the same environment.py directly. */
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { RuntimeClient, trainOnNode } from "@trainwright/compute";
import { checkJobConfig, type Files, type JobConfig, mean, toolSchemas } from "@trainwright/core";
import { withJobEnvironment } from "@trainwright/harness";
import { greedyModel, scoreHidden } from "@trainwright/tasks";
import { readEnv } from "../../apps/cli/src/env.ts";
import { ensureRuntime, ensureVenv } from "../../apps/cli/src/install/python.ts";
import { RUNTIME } from "../../apps/cli/src/paths.ts";
import { runProgram } from "../../apps/cli/src/run-program.ts";
import { jobWithReward, TASK } from "../support/jobs.ts";
import { sandbox } from "../support/sandbox.ts";
import { millisecondsOf, rounded, type Stack, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";

const [TARGET, TRL, REAL_MODEL] = [3, "trl==1.20.0", "HuggingFaceTB/SmolLM2-135M-Instruct"];
/** TRL's tool loop needs a template with tools. SmolLM2's has none, so both trainers get this one. */
const TOOL_TEMPLATE = readFileSync(join(RUNTIME, "nano/chat_template.jinja"), "utf8")
  .replace('"<|" + message.role + "|>"', '"<|im_start|>" + message.role + "\\n"')
  .replace(/\{%- if message.role == "assistant".*/, '{{- "<|im_end|>\\n" -}}')
  .replace("<|assistant|>", '{{- "<|im_start|>assistant\\n" -}}');

interface Contest {
  model: string;
  files: Files;
  train: Partial<JobConfig["train"]>;
  seeds: number[];
  threads: number;
  replyStart: string;
  /** TRL's limit is for a whole rollout, and ours for each turn. */
  maxCompletionTokens: number;
}

async function race({ db, addresses, folder }: Stack, contest: Contest, isScored: boolean) {
  const { model, files, seeds } = contest;
  const node = new RuntimeClient(String(addresses.nodeUrls[0]), addresses.runtimeToken, db);
  const checked = checkJobConfig(files, TASK.limits);
  if (!checked.ok) throw new Error(checked.errors.join());
  const config = { ...checked.value, base_model: model, train: { ...checked.value.train, ...contest.train } };
  const scoreOf = async (name: string, digest?: string) =>
    isScored ? (await scoreHidden(TASK, greedyModel(TASK, node.chatEndpoint(name, digest)))).score : null;
  const pins = readFileSync(join(RUNTIME, "requirements.txt"), "utf8").match(/^(torch|transformers|peft)==.*/gm) ?? [];
  const python = await ensureVenv(readEnv(), "trl", [TRL, ...pins]);

  async function ours(seed: number) {
    const { systemPrompt, limits } = TASK;
    const job = {
      id: `job${performance.now() | 0}`,
      config,
      seed,
      systemPrompt,
      tools: toolSchemas(TASK.tools),
      thinking: false,
    };
    const tied: (number | null)[] = [];
    let digest = "";
    // Neither trainer's time includes loading the model.
    await node.chatEndpoint(model)({ messages: [{ role: "user", content: "Ana" }], max_tokens: 1 });
    const ms = await millisecondsOf(() =>
      withJobEnvironment(sandbox, { task: TASK, files, seed }, async (environment) => {
        const hooks = {
          answer: (calls: Parameters<typeof environment>[0]) => environment(calls, 60),
          onStep: async ({ metrics }: { metrics: { tiedShare: number | null } }) => void tied.push(metrics.tiedShare),
        };
        digest = (
          await trainOnNode(node, { ...job, maxContextTokens: limits.maxContextTokens, timeLimitSeconds: 3600 }, hooks)
        ).weightsDigest;
      }),
    );
    return { seconds: ms / 1000, tiedShare: mean(tied), score: await scoreOf(model, digest) };
  }
  async function theirs(seed: number) {
    const out = join(folder, `trl-${performance.now() | 0}`);
    const environment = join(out, "environment.py");
    mkdirSync(out);
    writeFileSync(environment, String(files["environment.py"]));
    writeFileSync(
      `${out}.json`,
      JSON.stringify({ ...contest, train: config.train, seed, environment, out, systemPrompt: TASK.systemPrompt }),
    );
    const output = await runProgram([python, join(import.meta.dirname, "trl_peer.py"), `${out}.json`], {
      env: { HF_HUB_DISABLE_TELEMETRY: "1" },
    });
    const { seconds, tiedShare } = JSON.parse(String(output.trim().split("\n").at(-1)));
    return { seconds: Number(seconds), tiedShare: Number(tiedShare), score: await scoreOf(out) };
  }

  const results: Record<"ours" | "trl", Awaited<ReturnType<typeof ours>>[]> = { ours: [], trl: [] };
  for (const seed of seeds) {
    results.ours.push(await ours(seed));
    results.trl.push(await theirs(seed));
  }
  const rollouts = config.train.steps * config.train.groups_per_step * config.train.group_size;
  function summary(runs: typeof results.ours) {
    const meanOf = (key: "seconds" | "tiedShare" | "score") => mean(runs.map((run) => run[key]));
    const score = meanOf("score");
    return {
      rolloutsASecond: rounded(rollouts / Number(meanOf("seconds")), 2),
      tiedShare: rounded(Number(meanOf("tiedShare")), 2),
      score: score && rounded(score, 2),
    };
  }
  const [own, trl] = [summary(results.ours), summary(results.trl)];
  const result = { ours: own, trl, ratio: rounded(own.rolloutsASecond / trl.rolloutsASecond, 2) };
  console.error(JSON.stringify(result));
  return result;
}

async function realModelWithTools(folder: string): Promise<string> {
  const download = `from huggingface_hub import snapshot_download as get; print(get("${REAL_MODEL}", allow_patterns=["*.json", "*.safetensors", "*.txt"]), end="")`;
  cpSync(await runProgram([await ensureRuntime(readEnv()), "-c", download]), folder, { recursive: true });
  writeFileSync(join(folder, "chat_template.jinja"), TOOL_TEMPLATE);
  return folder;
}

export function trainer(): Promise<Measurement> {
  return withStack(["data", "runtimes"], async (stack) => {
    const small = { model: join(RUNTIME, "models/nano-large"), replyStart: "<|assistant|>", maxCompletionTokens: 128 };
    const nano = await race(
      stack,
      { ...small, files: TASK.referenceJob, train: {}, seeds: [1, 2, 3], threads: 1 },
      true,
    );
    const real = await race(
      stack,
      {
        model: await realModelWithTools(join(stack.folder, "real")),
        replyStart: "<|im_start|>assistant\n",
        // Untrained, it never gets this task right. Paying for brevity keeps groups from tying, which only we would skip.
        files: jobWithReward('return -len(messages[-1]["content"]) / 100'),
        train: { steps: 3, groups_per_step: 2, max_tokens: 32, lora_rank: 16, learning_rate: 1e-5 },
        ...{ seeds: [1], threads: availableParallelism(), maxCompletionTokens: 32 },
      },
      false,
    );
    const meetsTarget = nano.ratio >= TARGET && Number(nano.ours.score) >= Number(nano.trl.score);
    return {
      value: nano.ratio,
      unit: "times TRL's rollouts a second",
      meetsTarget,
      details: { nano, real },
      text: `With ${REAL_MODEL}: ${real.ratio} times.`,
    };
  });
}
