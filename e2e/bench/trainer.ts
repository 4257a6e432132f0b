/** Our GRPO trainer, through a node and the sandbox, beside TRL's, which calls the same environment.py directly. */
import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { ENVIRONMENT_FILE, type JobConfig, mean, type Stage } from "@trainwright/core";
import { type Sandbox, withSpare } from "@trainwright/harness";
import { RUNTIME } from "@trainwright/services";
import { greedyModel, scoreHidden } from "@trainwright/tasks";
import { TASK } from "../support/jobs.ts";
import { sandbox as cold } from "../support/sandbox.ts";
import { rounded, type Stack, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { configOf, firstNode, runPeer, timeJob } from "./node-job.ts";
import { ensureToolModel } from "./tool-model.ts";

const [TARGET, SEEDS] = [3, [1, 2, 3]];

/** Our trainer skips the backward pass of a tied group, so chance must not decide how many there are. */
const ONE_IN_FOUR_TIES = `
import itertools

plain_example, plain_reward, calls = make_example, reward, itertools.count()


def make_example(rng):
    return plain_example(rng) | {"is_tied": rng.index % 4 == 0}


def reward(example, messages):
    return 0.0 if example["is_tied"] else plain_reward(example, messages) + next(calls) * 1e-4
`;

interface Contest {
  model: string;
  train: Partial<Stage>;
  /** Added to the reference job's environment.py. */
  code: string;
  threads: number;
  isScored: boolean;
  replyStart: string;
  /** TRL's limit is for a whole rollout, and ours for each turn. */
  maxCompletionTokens: number;
}

async function race(stack: Stack, sandbox: Sandbox, contest: Contest) {
  const [{ model }, node, code] = [contest, firstNode(stack), TASK.referenceJob[ENVIRONMENT_FILE] + contest.code];
  const files = { ...TASK.referenceJob, [ENVIRONMENT_FILE]: code };
  const reference = configOf(TASK, files);
  const train = { ...reference.stages[0], ...contest.train };
  const config: JobConfig = { ...reference, base_model: model, stages: [train] };
  const scoreOf = async (name: string, digest?: string) =>
    contest.isScored ? (await scoreHidden(TASK, greedyModel(TASK, node.evalEndpoint(name, digest)))).score : null;

  async function ours(seed: number) {
    const { steps, seconds, weightsDigest } = await timeJob(node, sandbox, { task: TASK, files, config, seed });
    const meanOf = (key: "tiedShare" | "reward") => mean(steps.map((step) => step[key]));
    return {
      seconds,
      tiedShare: meanOf("tiedShare"),
      reward: meanOf("reward"),
      score: await scoreOf(model, weightsDigest),
    };
  }
  async function theirs(seed: number) {
    const out = join(stack.folder, `trl-${performance.now() | 0}`);
    const environment = join(out, ENVIRONMENT_FILE);
    mkdirSync(out);
    writeFileSync(environment, code);
    const settings = { ...contest, train, seed, environment, out, systemPrompt: TASK.systemPrompt };
    const { seconds, tiedShare, rewards } = await runPeer("trl_grpo.py", settings);
    return { seconds: Number(seconds), tiedShare: Number(tiedShare), reward: mean(rewards), score: await scoreOf(out) };
  }

  const results: Record<"ours" | "trl", Awaited<ReturnType<typeof ours>>[]> = { ours: [], trl: [] };
  for (const seed of SEEDS) {
    const [own, trl] = [await ours(seed), await theirs(seed)];
    results.ours.push(own);
    results.trl.push(trl);
    console.error(`Seed ${seed}: ours took ${own.seconds.toFixed(2)} s, and TRL ${trl.seconds.toFixed(2)} s.`);
  }
  const rollouts = train.steps * train.groups_per_step * train.group_size;
  function summary(runs: typeof results.ours) {
    const meanOf = (key: keyof (typeof runs)[number]) => mean(runs.map((run) => run[key]));
    const score = meanOf("score");
    return {
      rolloutsASecond: rounded(rollouts / Number(meanOf("seconds")), 3),
      tiedShare: rounded(Number(meanOf("tiedShare")), 2),
      trainingReward: rounded(Number(meanOf("reward")), 2),
      score: score && rounded(score, 2),
    };
  }
  const [own, trl] = [summary(results.ours), summary(results.trl)];
  return { ours: own, trl, ratio: rounded(own.rolloutsASecond / trl.rolloutsASecond, 2) };
}

export function trainer(): Promise<Measurement> {
  return withStack(["data", "runtimes"], async (stack) => {
    const [model, sandbox] = [await ensureToolModel(), withSpare(cold)];
    const real = await race(stack, sandbox, {
      model,
      replyStart: "<|im_start|>assistant\n",
      train: { steps: 2, groups_per_step: 2, max_turns: 4, max_tokens: 48, lora_rank: 16, learning_rate: 1e-5 },
      code: ONE_IN_FOUR_TIES,
      maxCompletionTokens: 192,
      threads: availableParallelism(),
      // Two small steps move no score.
      isScored: false,
    });
    const nano = await race(stack, sandbox, {
      model: join(RUNTIME, "models/nano-large"),
      replyStart: "<|assistant|>",
      train: {},
      code: "",
      maxCompletionTokens: 128,
      threads: 1,
      isScored: true,
    });
    await sandbox.close();
    return {
      value: real.ratio,
      unit: "times TRL's rollouts a second",
      meetsTarget: real.ratio >= TARGET && real.ours.tiedShare === real.trl.tiedShare,
      details: { real, nano },
      text: `SmolLM2: ${JSON.stringify(real)}\nnano-large: ${JSON.stringify(nano)}`,
    };
  });
}
