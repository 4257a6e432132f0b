/** Whether each of a run's models exists, needs a download and fits, and how long the run would take here. */

import { policyRuntime } from "@trainwright/agents";
import { isRefusal, type RuntimeClient, RuntimeRefusal } from "@trainwright/compute";
import {
  agentOf,
  checkJobConfig,
  formatBytes,
  formatDuration,
  isTiny,
  jobsPerEpisode,
  judgeModel,
  type LaunchCheck,
  type ModelFacts,
  type ModelUse,
  mean,
  messageOf,
  modeOf,
  plannedEpisodes,
  plural,
  type RunConfig,
  rentsNodes,
  SAMPLING_COST,
  samplingSeconds,
  sum,
  trainingSeconds,
  trainsWeights,
} from "@trainwright/core";
import { dbNow, isHealthy, type Node } from "@trainwright/db";
import { describeTask, type Task, tasksOfRun, typicalRolloutTokens } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { checkSearchTime } from "./check-search-time.ts";

/** The first check of a model downloads its tokenizer. */
const TIMEOUT_MS = 45_000;
/** What an agent reads and writes in an episode, beyond what its group shares, if it has no run to go by. */
const EPISODE_TOKENS = 2000;
const LONG_SECONDS = 86_400;

interface Checked {
  check: LaunchCheck;
  facts: ModelFacts | null;
}

async function checkModel(runtime: RuntimeClient, name: string, use: ModelUse): Promise<Checked> {
  try {
    const facts = await runtime.factsOf(name);
    return { check: { name, ...judgeModel(facts, use) }, facts };
  } catch (error) {
    // A pod has a network of its own.
    const isSure = error instanceof RuntimeRefusal && !(use.device === null && isRefusal(error, "model_unavailable"));
    return { check: { name, result: isSure ? "failed" : "unsure", detail: messageOf(error) }, facts: null };
  }
}

export async function checkModels(engine: Engine, config: RunConfig): Promise<LaunchCheck[]> {
  const { db, pool } = engine;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const policy = policyRuntime(engine, signal);
  const { played, heldOut } = await tasksOfRun(db, config);
  const tasks = [...played, ...heldOut];
  const now = await dbNow(db);
  const own = rentsNodes(config) ? [] : await db.node.findMany({ where: { isRented: false } });
  const nodes = own.filter(
    (node) => isHealthy(node, now) && pool.knows(node) && node.trainers.includes(config.trainer),
  );
  const [node] = nodes;
  const runtime = node ? await pool.connect(node, signal) : policy;

  async function checkAgent(): Promise<Checked | null> {
    const { isHosted, isOutside } = agentOf(config.agent.model);
    if (config.steps === 0 || isHosted || isOutside) return null;
    const { device } = await policy.health();
    const trainedTokens = trainsWeights(config) ? config.episode.maxContextTokens : 0;
    return checkModel(policy, config.agent.model, { needsTools: true, trainedTokens, device });
  }
  const names = [...new Set(tasks.flatMap(({ limits }) => limits.baseModels))];
  const [agent, ...bases] = await Promise.all([
    // The check of the agent's runtime says so if that does not answer.
    checkAgent().catch(() => null),
    ...names.map((name) => {
      const users = tasks.filter(({ limits }) => limits.baseModels.includes(name));
      return checkModel(runtime, name, {
        needsTools: users.some(({ tools }) => tools.length > 0),
        trainedTokens: Math.max(...users.map(({ limits }) => limits.maxContextTokens)),
        device: node?.device ?? null,
      });
    }),
  ]);

  const all = [agent ?? [], ...bases].flat();
  const notable = all.filter(({ check, facts }) => check.result !== "ok" || !facts || !isTiny(facts));
  const checks = notable.map(
    ({ check }): LaunchCheck =>
      check === agent?.check
        ? { ...check, name: `${check.name}, as the agent`, setting: "agent.model" }
        : { ...check, setting: "baseModels" },
  );
  checks.push(...checkLoraModules(config, agent?.facts?.loraModules));
  if (notable.length === 0 || all.some(({ facts }) => !facts) || (!node && tasks.length > 0)) return checks;
  const facts = Object.fromEntries(bases.map((base) => [base.check.name, base.facts])) as Record<string, ModelFacts>;
  const onThisCpu = nodes.filter(({ provider, device }) => pool.providers[provider].isThisMachine && device === "cpu");
  const found = { agent: agent?.facts ?? null, facts, nodes, cpuNodes: onThisCpu.length };
  const time = checkSearchTime(config, played[0], facts) ?? checkTime(config, played, heldOut, found);
  return [...checks, ...checkSharedMemory(found), time];
}

function checkLoraModules({ agent }: RunConfig, known: string[] | undefined): LaunchCheck[] {
  const isKnown = (target: string) => target === "all-linear" || known?.includes(String(target.split(".").at(-1)));
  const unknown = agent.targetModules.filter((target) => !isKnown(target));
  if (!known || unknown.length === 0) return [];
  const detail = `${agent.model} has no ${unknown.join(" or ")}. Choose from ${known.join(", ")}, or all-linear.`;
  return [{ name: "LoRA modules", result: "failed", detail, setting: "agent.targetModules" }];
}

interface Found {
  agent: ModelFacts | null;
  facts: Record<string, ModelFacts>;
  nodes: Node[];
  /** How many of them share this machine's CPU. */
  cpuNodes: number;
}

/** On a CPU, the agent's runtime and every node each hold their own copies, in the one memory. */
function checkSharedMemory({ agent, facts, cpuNodes: count }: Found): LaunchCheck[] {
  const bases = Object.values(facts);
  const bytes = (agent?.weightBytes ?? 0) + count * sum(bases.map(({ weightBytes }) => weightBytes));
  const room = bases[0]?.deviceBytes ?? Number.POSITIVE_INFINITY;
  if (count === 0 || bytes < room / 2) return [];
  const detail = `With ${plural(count, "node")} here, the weights alone take ${formatBytes(bytes)} of ${formatBytes(room)}. Set TRAINWRIGHT_NODES=1, or choose smaller models.`;
  return [{ name: "Memory", result: bytes > room ? "failed" : "unsure", detail }];
}

function checkTime(config: RunConfig, played: Task[], heldOut: Task[], found: Found): LaunchCheck {
  const { agent, facts, nodes, cpuNodes } = found;
  const evalSeconds = (task: Task, model: string) =>
    facts[model] ? samplingSeconds(describeTask(task).hidden * typicalRolloutTokens(task), facts[model]) : 0;
  const jobs = played.flatMap((task) => {
    const job = checkJobConfig(task.referenceJob, task.limits);
    const model = job.ok ? facts[job.value.base_model] : undefined;
    if (!job.ok || !model) return [];
    const atTokenLimit = (task.limits.maxJobTokens ?? 0) / model.trainedTokensPerSecond;
    const training = atTokenLimit || trainingSeconds(job.value, typicalRolloutTokens(task), model);
    return { training, limit: task.limits.timeLimitSeconds, scoring: evalSeconds(task, job.value.base_model) };
  });
  const baselines = sum(
    [...played, ...heldOut].flatMap((task) => task.limits.baseModels.map((model) => evalSeconds(task, model))),
  );
  const job = mean(jobs.map(({ training, limit, scoring }) => Math.min(training, limit) + scoring)) ?? 0;
  const isImitation = modeOf(config).learner === "sft";
  const episodes = isImitation ? config.steps * config.imitate.batchSize : plannedEpisodes(config, { played, heldOut });
  const cost = (isImitation ? 0 : SAMPLING_COST) + Number(trainsWeights(config));
  const episode = agent ? (EPISODE_TOKENS * cost) / agent.trainedTokensPerSecond : 0;
  // Nodes on a CPU share its cores.
  const atOnce = Math.max(1, nodes.length - cpuNodes);
  const jobCount =
    episodes * jobsPerEpisode(config.episode) + modeOf(config).referenceJobs(config, Object.keys(facts).length);
  const seconds = baselines + (jobCount * job) / atOnce + episodes * episode;

  const parts = Object.entries({
    "the baselines": baselines,
    "each job like the reference": job,
    "each episode": episode,
  });
  const shares = parts.filter(([, each]) => each >= 1).map(([part, each]) => `${formatDuration(each)} for ${part}`);
  const slowest = jobs.find(({ training, limit }) => training > limit);
  const late = slowest
    ? ` The reference job needs ${formatDuration(slowest.training)}, past its limit of ${formatDuration(slowest.limit)}.`
    : "";
  const onCpu =
    nodes.some(({ device }) => device === "cpu") && (slowest || seconds > LONG_SECONDS) ? " It wants a GPU." : "";
  return {
    name: "Time",
    result: slowest ? "failed" : seconds > LONG_SECONDS ? "unsure" : "ok",
    detail: `Roughly ${formatDuration(seconds)} here${shares.length > 0 ? `: ${shares.join(", ")}` : ""}.${late}${onCpu}`,
  };
}
