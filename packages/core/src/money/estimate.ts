/** How long a run will take, and what it will cost. */
import { formatSeconds, formatShare, plural } from "../format.ts";
import type { TaskSummary } from "../job/task-summary.ts";
import { learnsPlaybook, pairedWork } from "../playbook/rules.ts";
import { SCALE_SEEDS } from "../reward/scale.ts";
import { agentOf } from "../run/agents.ts";
import type { RunConfig } from "../run/config.ts";
import { learnsFromReward, modeOf, trainsAgent } from "../run/modes/index.ts";
import { rentsNodes } from "../run/node-settings.ts";
import { scheduleOf } from "../run/schedule.ts";
import { playsInstances } from "../run/suites.ts";
import { podsAtPeak } from "../run/turns.ts";
import { mean, sum } from "../statistics.ts";
import { assumedEpisode, assumedJob, BOOT_SECONDS, judgeUsage, LOST_SHARE, newEpisodes } from "./assumptions.ts";
import { type Evidence, measured } from "./evidence.ts";
import { formatCost, formatRoughCost, type TokenPrices, turnCostUsd } from "./prices.ts";
import { addRanges, exactly, formatRange, mapRange, type Range, rangeOf } from "./range.ts";
import { type Basis, jobSeconds, jobsOfEpisode, nodeUsdPerHour, turnsUsd, updateUsd, writingUsd } from "./rates.ts";

export const ESTIMATE_PARTS = { tokens: "Tokens", updates: "Updates", pods: "Pods and nodes" } as const;

export interface Estimate {
  episodes: number;
  steps: number;
  /** Null if a price is unknown. The parts' likely figures add up to its own, and their ends do not. */
  costRangeUsd: Range | null;
  partsUsd: Record<keyof typeof ESTIMATE_PARTS, Range | null>;
  hoursRange: Range;
  /** What the budget holds back for the jobs under way, which is each one's whole time limit. */
  reserve: { jobUsd: number; jobs: number };
  basis: Basis[];
}

export interface Circumstances {
  /** With the run's base models, and the prices of a judge if they have one. */
  played: (TaskSummary & { judge?: TokenPrices })[];
  heldOut: TaskSummary[];
  /** Each of the user's own nodes' price by the hour. */
  ownPrices: (number | null)[];
  evidence: Evidence;
}

/** How far a run has come. An episode is played before its job ends, and is finished only after. */
export interface Done {
  played: number;
  finished: number;
  steps: number;
  isPrepared: boolean;
}

const NOT_BEGUN: Done = { played: 0, finished: 0, steps: 0, isPrepared: false };
/** How many episodes a worker plays at once, by default. */
const HOSTED_EPISODES = 48;

/** With the held-out ones. */
export function plannedEpisodes(
  config: RunConfig,
  { played, heldOut }: Record<"played" | "heldOut", unknown[]>,
): number {
  const { steps, groupsPerStep, groupSize, heldOutEvery } = config;
  const scoring = learnsPlaybook(config)
    ? pairedWork(config, played.length + heldOut.length).episodes
    : (Math.ceil(steps / heldOutEvery) + 1) * heldOut.length * groupSize;
  return steps * groupsPerStep * groupSize + scoring;
}

/** Of what is left after `done`. */
export function estimateRun(config: RunConfig, circumstances: Circumstances, done = NOT_BEGUN): Estimate {
  const { played, heldOut, ownPrices, evidence } = circumstances;
  const [mode, tasks, isRented] = [modeOf(config), [...played, ...heldOut], rentsNodes(config)];
  const planned = mode.playsTasks && !mode.triesLinks ? plannedEpisodes(config, circumstances) : 0;
  const toPlay = Math.max(0, planned - done.played);
  const toFinish = Math.max(0, newEpisodes(config, planned) - newEpisodes(config, done.finished));
  const steps = config.steps - done.steps;
  const perStep = mode.playsTasks ? config.groupsPerStep * config.groupSize : config.imitate.batchSize;
  const isPaired = learnsPlaybook(config);
  const scales = isPaired && playsInstances(config) ? 2 * SCALE_SEEDS * pairedWork(config, tasks.length).instances : 0;
  const references = mode.referenceJobs(config, played[0]?.baseModels.length ?? 0) + scales;
  const nodes = isRented ? Math.max(1, podsAtPeak(config)) : ownPrices.length;

  const rates = {
    turns: turnsUsd(config, evidence),
    update: isPaired
      ? writingUsd(config)
      : trainsAgent(config)
        ? updateUsd(config, evidence)
        : { range: exactly(0), basis: [] },
    jobs: jobsOfEpisode(config, evidence),
    jobSeconds: jobSeconds(played, evidence),
    price: nodeUsdPerHour(config, ownPrices, evidence),
  };
  const judged = played.map(({ judge, hidden }) => (judge ? turnCostUsd(judge, judgeUsage(hidden)) : 0));
  const baselines = done.isPrepared ? [] : tasks.flatMap((task) => task.baseModels.map((m) => assumedJob(task, m)));
  const { playSeconds, updateSeconds } = assumedEpisode(config);
  // A search with no agent shares its minutes among its jobs.
  const mostJobSeconds = ((config.steps === 0 && config.tune.minutes) || Number.POSITIVE_INFINITY) * (60 / references);
  const inputs = {
    turnsUsd: rates.turns.range ?? exactly(0),
    updateUsd: rates.update.range ?? exactly(0),
    jobs: rates.jobs.range,
    jobSeconds: mapRange(rates.jobSeconds.range, (seconds) => Math.min(seconds, mostJobSeconds)),
    usdPerHour: rates.price.range ?? exactly(0),
    baselineSeconds: addRanges(baselines.map(({ baselineSeconds }) => baselineSeconds)),
    bootSeconds: isRented ? BOOT_SECONDS : exactly(0),
    lostShare: isRented ? LOST_SHARE : exactly(0),
    playSeconds,
    updateSeconds: trainsAgent(config) ? updateSeconds : exactly(0),
  };
  type Values = Record<keyof typeof inputs, number>;

  const jobCount = ({ jobs }: Values) => toFinish * jobs + references;
  const busySeconds = (each: Values) => jobCount(each) * each.jobSeconds;
  /** Whichever takes longest sets the pace: the nodes, the agent, or waiting for each step's slowest job. */
  function wallSeconds(each: Values): number {
    // The slowest of n log-normal times is about the cube root of n times their mean.
    const slowest = each.jobSeconds * Math.cbrt(Math.max(1, perStep * each.jobs));
    const round = each.playSeconds + slowest + each.updateSeconds;
    // A playbook's check is a second round in each step.
    const rounds = Math.max(1, steps / (scheduleOf(config).maxStepsOffPolicy + 1)) + (isPaired ? steps : 0);
    const atOnce = agentOf(config.agent.model).isHosted ? HOSTED_EPISODES : 1;
    const byAgent = (toPlay * each.playSeconds) / atOnce + steps * each.updateSeconds;
    const byNodes = busySeconds(each) / nodes + round - each.jobSeconds;
    return each.bootSeconds + each.baselineSeconds + Math.max(rounds * round, byAgent, byNodes);
  }
  /** Your own nodes are charged only while busy. A pod that waits is ended, and may have to boot again for each step. */
  function paidSeconds(each: Values): number {
    const busy = busySeconds(each) + each.baselineSeconds;
    if (!isRented || !mode.playsTasks) return busy;
    const unused = nodes * (wallSeconds(each) - each.baselineSeconds) - busySeconds(each);
    const waiting = Math.min(unused, Math.max(1, steps) * nodes * (each.bootSeconds + config.nodes.idleSeconds));
    return (busy + waiting) * (1 + each.lostShare);
  }
  const costs = {
    tokens: (each: Values) => toPlay * each.turnsUsd + jobCount(each) * Number(mean(judged)),
    updates: (each: Values) => steps * perStep * each.updateUsd,
    pods: (each: Values) => (paidSeconds(each) * each.usdPerHour) / 3600,
  };
  const partsUsd = {
    tokens: rates.turns.range && !judged.includes(null) ? rangeOf(inputs, costs.tokens) : null,
    updates: rates.update.range && rangeOf(inputs, costs.updates),
    pods: rates.price.range && rangeOf(inputs, costs.pods),
  };
  const total = (each: Values) => sum(Object.values(costs).map((cost) => cost(each)));

  const time = { range: rangeOf(inputs, wallSeconds), text: assumedPace(inputs, nodes, isRented) };
  const known = evidence.episodes;
  // Your own nodes often share their cores with the agent, which only a whole run's pace shows.
  const pace = known?.seconds && !isRented && learnsFromReward(config) ? known : undefined;
  const seconds = pace ? measured(toFinish * Number(pace.seconds), pace.episodes, time.range) : time.range;
  const limitHours = Math.max(0, ...tasks.map(({ timeLimitSeconds }) => timeLimitSeconds)) / 3600;
  return {
    episodes: planned,
    steps,
    costRangeUsd: Object.values(partsUsd).includes(null) ? null : rangeOf(inputs, total),
    partsUsd,
    hoursRange: mapRange(seconds, (each) => each / 3600),
    reserve: { jobUsd: inputs.usdPerHour.likely * limitHours, jobs: nodes },
    basis: [
      ...(mode.playsTasks ? rates.turns.basis : []),
      ...(played.some(({ judge }) => judge) ? [JUDGING] : []),
      ...rates.update.basis,
      ...(mode.playsTasks ? [rates.jobs, rates.jobSeconds, rates.price].flatMap(({ basis }) => basis) : []),
      ...(isRented ? [WAITING] : []),
      pace
        ? { part: "time", text: "The pace of its steps.", run: { runId: pace.runId, name: pace.name } }
        : { part: "time", text: time.text },
    ],
  };
}

const JUDGING: Basis = {
  part: "tokens",
  text: `A judge is assumed to read ${judgeUsage(1).inputTokens} tokens for every hidden item of every job.`,
};
const WAITING: Basis = {
  part: "pods",
  text: `A pod is assumed to boot in ${formatRange(BOOT_SECONDS, formatSeconds)}. Failed pods and hold-ups add ${formatRange(LOST_SHARE, formatShare)}.`,
};

function assumedPace(inputs: Record<"playSeconds" | "updateSeconds", Range>, nodes: number, isRented: boolean): string {
  const { playSeconds, updateSeconds } = inputs;
  const update = updateSeconds.likely > 0 ? `, and an update ${formatRange(updateSeconds, formatSeconds)}` : "";
  return `The jobs share ${plural(nodes, isRented ? "pod" : "node")}. Playing an episode is assumed to take ${formatRange(playSeconds, formatSeconds)}${update}.`;
}

/** For a study's runs, which rest on the same things and so err together. `atOnce` of them run side by side. */
export function addEstimates(estimates: readonly Estimate[], atOnce: number): Estimate {
  const total = (ranges: (Range | null)[]) => (ranges.includes(null) ? null : addRanges(ranges as Range[]));
  const part = (name: keyof Estimate["partsUsd"]) => total(estimates.map(({ partsUsd }) => partsUsd[name]));
  const bases = new Map(estimates.flatMap(({ basis }) => basis).map((basis) => [basis.text, basis]));
  const most = (key: keyof Estimate["reserve"]) => Math.max(...estimates.map(({ reserve }) => reserve[key]));
  return {
    episodes: sum(estimates.map(({ episodes }) => episodes)),
    steps: sum(estimates.map(({ steps }) => steps)),
    costRangeUsd: total(estimates.map(({ costRangeUsd }) => costRangeUsd)),
    partsUsd: { tokens: part("tokens"), updates: part("updates"), pods: part("pods") },
    hoursRange: mapRange(addRanges(estimates.map(({ hoursRange }) => hoursRange)), (hours) => hours / atOnce),
    reserve: { jobUsd: most("jobUsd"), jobs: most("jobs") * atOnce },
    basis: [...bases.values()],
  };
}

export function budgetWarning(
  budgetUsd: number | undefined,
  { costRangeUsd, reserve, steps }: Estimate,
): string | null {
  if (budgetUsd === undefined) return null;
  const budget = `The budget of ${formatCost(budgetUsd)}`;
  if (budgetUsd < reserve.jobUsd)
    return `${budget} is too small to start a job, which sets aside ${formatCost(reserve.jobUsd)}.`;
  const reservedUsd = reserve.jobUsd * reserve.jobs;
  if (!costRangeUsd || budgetUsd >= costRangeUsd.likely + reservedUsd) return null;

  // The jobs under way finish, and spend about half of what was set aside for them.
  const share = Math.min(1, Math.max(0, budgetUsd - reservedUsd / 2) / costRangeUsd.likely);
  const when = steps > 0 ? `at about step ${Math.min(steps, Math.floor(share * steps) + 1)} of ${steps}` : "early";
  const held = reservedUsd > 0 ? `, and up to ${formatRoughCost(reservedUsd)} is set aside for the jobs under way` : "";
  return `${budget} is too small: it would run out ${when}. The likely cost is ${formatRoughCost(costRangeUsd.likely)}${held}.`;
}
