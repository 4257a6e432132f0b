/** What one episode, one job and one node-hour take, from what was measured or else from what is assumed. */

import { jobsPerEpisode } from "../episode/lab.ts";
import { formatCount, formatNumber, formatSeconds, formatShare, plural } from "../format.ts";
import type { TaskSummary } from "../job/task-summary.ts";
import { writerOf } from "../playbook/settings.ts";
import { agentOf } from "../run/agents.ts";
import { isPriced } from "../run/api-model.ts";
import type { RunConfig } from "../run/config.ts";
import { isOnRunpod, isOnSlurm } from "../run/node-settings.ts";
import { mean, sum } from "../statistics.ts";
import {
  assumedEpisode,
  assumedJob,
  BRIEF_SHARE,
  CACHED_SHARE,
  GPU_USD_PER_HOUR,
  jobShareOf,
  mixedPrice,
  NANO_REPEATS,
  newEpisodes,
  WRITER_TOKENS,
  WRITTEN_SHARE,
} from "./assumptions.ts";
import { type Evidence, type MeasuredJobs, measured, type Source } from "./evidence.ts";
import { formatCost, turnCostUsd, updateCostUsd } from "./prices.ts";
import { between, exactly, formatRange, mapRange, meanRange, type Range, rangeOf } from "./range.ts";

/** One thing that an estimate rests on. With a run, it was measured there. */
export interface Basis {
  part: "tokens" | "updates" | "pods" | "time";
  text: string;
  run?: Source;
}

/** The range is null if a price is unknown. */
export interface Rate<Value = Range | null> {
  range: Value;
  basis: Basis[];
}

/** Fewer say too little of a share, and an agent's first episodes have fewer valid jobs than its later ones. */
const EPISODES_FOR_SHARE = 32;

const sourceOf = ({ runId, name }: Source): Source => ({ runId, name });
const perMillion = (price: number | undefined) => (price === undefined ? "no known price" : `$${price} a million`);

/** Each turn reads all that came before it, so the input grows with both the turns and the context. */
function assumedTurnsUsd(config: RunConfig): Range {
  const { turns, contextTokens } = assumedEpisode(config);
  return rangeOf({ turns, contextTokens, cached: CACHED_SHARE }, (each) => {
    const inputTokens = (each.turns * each.contextTokens * (1 + BRIEF_SHARE)) / 2;
    const outputTokens = each.contextTokens * WRITTEN_SHARE;
    return Number(turnCostUsd(config.agent, { inputTokens, cachedTokens: inputTokens * each.cached, outputTokens }));
  });
}

export function turnsUsd(config: RunConfig, { episodes: known }: Evidence): Rate {
  const { agent } = config;
  const from = (text: string, run?: Source): Basis[] => [{ part: "tokens", text, run: run && sourceOf(run) }];
  if (!agentOf(agent.model).isHosted) {
    if (!known?.agentCostUsd) return { range: exactly(0), basis: [] };
    const range = measured(known.agentCostUsd, known.episodes, between(1, 2, 4));
    return { range, basis: from(`The cost of ${plural(known.episodes, "episode")}.`, known) };
  }
  if (turnCostUsd(agent, { inputTokens: 1, outputTokens: 1 }) === null)
    return { range: null, basis: from(`${agent.model} has no known price.`) };

  const prices = `Input is ${perMillion(agent.inputPriceUsdPerMillion)}, and output ${perMillion(agent.outputPriceUsdPerMillion)}.`;
  const assumed = assumedTurnsUsd(config);
  if (known?.usage && assumed.low > 0) {
    const { inputTokens, cachedTokens, outputTokens } = known.usage;
    const cached = formatShare(cachedTokens / inputTokens);
    const text = `Over ${plural(known.episodes, "episode")}, each read ${formatCount(inputTokens)} tokens (${cached} cached) and wrote ${formatCount(outputTokens)}.`;
    const range = measured(Number(turnCostUsd(agent, known.usage)), known.episodes, assumed);
    return { range, basis: from(`${text} ${prices}`, known) };
  }
  const { turns, contextTokens } = assumedEpisode(config);
  const text = `An episode is assumed to take ${formatRange(turns, formatNumber)} turns, and to end with ${formatRange(contextTokens, formatCount)} tokens of context. ${formatRange(CACHED_SHARE, formatShare)} of its input is cached.`;
  return { range: assumed, basis: from(`${text} ${prices}`) };
}

/** For one episode that is trained on. */
export function updateUsd(config: RunConfig, { episodes: known }: Evidence): Rate {
  const { agent } = config;
  if (!agentOf(agent.model).isHosted) return { range: exactly(0), basis: [] };
  const assumed = assumedEpisode(config).contextTokens;
  // A group that ties is not trained on, and a few that did say nothing of the rest.
  const isKnown = known?.trainedTokens || (known?.trainedTokens === 0 && known.episodes >= EPISODES_FOR_SHARE);
  const run = isKnown ? known : undefined;
  const tokens = run ? measured(Number(run.trainedTokens), run.episodes, assumed) : assumed;
  const text = `Each episode ${run ? "gave" : "is assumed to give"} ${formatRange(tokens, formatCount)} tokens to train on, at ${perMillion(agent.trainPriceUsdPerMillion)}.`;
  return {
    range: updateCostUsd(agent, 1) === null ? null : mapRange(tokens, (count) => Number(updateCostUsd(agent, count))),
    basis: [{ part: "updates", text, run: run && sourceOf(run) }],
  };
}

/** A playbook's writer is called once a step. This is each of the step's episodes' share of that. */
export function writingUsd(config: RunConfig): Rate {
  const [writer, episodes] = [writerOf(config) ?? config.agent, config.groupsPerStep * config.groupSize];
  if (!agentOf(writer.model).isHosted || config.playbook.maxEdits === 0) return { range: exactly(0), basis: [] };
  const text = `The writer is assumed to read ${formatRange(WRITER_TOKENS.inputTokens, formatCount)} tokens a step, at ${perMillion(writer.inputPriceUsdPerMillion)}.`;
  return {
    range: isPriced(writer) ? rangeOf(WRITER_TOKENS, (usage) => Number(turnCostUsd(writer, usage)) / episodes) : null,
    basis: [{ part: "updates", text }],
  };
}

export function jobsOfEpisode(config: RunConfig, { episodes: known }: Evidence): Rate<Range> {
  // The lab's pilots are counted as whole jobs, and an agent is taken to use half of their budget.
  const [pilots, { low, likely, high }] = [jobsPerEpisode(config.episode) - 1, jobShareOf(config)];
  const assumed = between(low, likely + pilots / 2, high + pilots);
  const run = known && known.episodes >= EPISODES_FOR_SHARE && known.jobsPerEpisode > 0 ? known : undefined;
  const range = run ? measured(run.jobsPerEpisode, run.episodes, assumed) : assumed;
  const text = `An episode ${run ? "had" : "is assumed to have"} ${formatRange(range, formatNumber)} jobs trained.`;
  const { afterEpisodes, newShare } = NANO_REPEATS;
  const isRepeating = newEpisodes(config, 2 * afterEpisodes) < 2 * afterEpisodes;
  const later = isRepeating
    ? ` After ${afterEpisodes} episodes it is ${formatShare(newShare)} of that, as the agent repeats itself.`
    : "";
  return { range, basis: [{ part: "pods", text: text + later, run: run && sourceOf(run) }] };
}

function measuredJobs(run: MeasuredJobs, assumed: Range, subject: string): Rate<Range> {
  const range = measured(run.seconds, run.jobs, assumed);
  const text = `Over ${plural(run.jobs, "job")}${subject}, each took ${formatRange(range, formatSeconds)}.`;
  return { range, basis: [{ part: "pods", text, run: sourceOf(run) }] };
}

/** Until a run has shown which base models the agent chooses, it is taken to choose each equally often. */
export function jobSeconds(tasks: readonly TaskSummary[], evidence: Evidence): Rate<Range> {
  const { jobs, hadSameBaseModels, benchmarked } = evidence;
  const assumedFor = (models: string[]) =>
    meanRange(
      tasks.flatMap((task) =>
        task.baseModels.flatMap((m) => (models.includes(m) ? assumedJob(task, m).jobSeconds : [])),
      ),
    );
  const models = [...new Set(tasks.flatMap(({ baseModels }) => baseModels))];
  if (models.length === 0) return { range: exactly(0), basis: [] };
  if (jobs[0] && hadSameBaseModels) {
    const count = sum(jobs.map((each) => each.jobs));
    const seconds = sum(jobs.map((each) => each.jobs * each.seconds)) / count;
    return measuredJobs({ ...jobs[0], jobs: count, seconds }, assumedFor(models), "");
  }
  const rates = models.map((model): Rate<Range> => {
    const [assumed, run] = [assumedFor([model]), jobs.find(({ baseModel }) => baseModel === model)];
    if (run) return measuredJobs(run, assumed, ` of ${model}`);
    const reference = mean(benchmarked.filter(({ baseModel }) => baseModel === model).map((each) => each.jobSeconds));
    const range = reference ? measured(reference, 1, assumed) : assumed;
    const how = reference ? "takes, by the GPU benchmark's reference job," : "is assumed to take";
    const onGpu = !reference && tasks.some(({ size }) => size === "full") ? " on GPUs" : "";
    return {
      range,
      basis: [{ part: "pods", text: `A job of ${model} ${how} ${formatRange(range, formatSeconds)}${onGpu}.` }],
    };
  });
  return { range: meanRange(rates.map(({ range }) => range)), basis: rates.flatMap(({ basis }) => basis) };
}

/** `ownPrices` has one entry for each of the user's own nodes. */
export function nodeUsdPerHour(config: RunConfig, ownPrices: (number | null)[], { gpuUsdPerHour }: Evidence): Rate {
  const { gpuTypes, gpusPerPod, slurm } = config.nodes;
  const from = (text: string): Basis[] => [{ part: "pods", text }];
  if (!isOnRunpod(config)) {
    const prices = isOnSlurm(config) ? [slurm.usdPerHour] : ownPrices;
    if (prices.includes(null)) return { range: null, basis: from("A node has no price. Set it on the Compute page.") };
    const range = mixedPrice(prices.map(Number));
    return { range, basis: from(`A node costs ${formatRange(range, formatCost)} an hour, as you have set it.`) };
  }
  const offers = gpuTypes.map((type) => ({ type, price: gpuUsdPerHour[type] ?? GPU_USD_PER_HOUR[type] }));
  const prices = offers.flatMap(({ price }) => (price === undefined ? [] : gpusPerPod * price));
  const listed = offers.map(
    ({ type, price }) =>
      `${type} ${formatCost(price ?? null)}${Object.hasOwn(gpuUsdPerHour, type) ? " as last paid" : ""}`,
  );
  const isListed = gpuTypes.some((type) => !Object.hasOwn(gpuUsdPerHour, type));
  const range = prices.length > 0 ? mixedPrice(prices) : null;
  const text = `A pod of ${plural(gpusPerPod, "GPU")} costs ${formatRange(range, formatCost)} an hour, on a mix of these GPUs: ${listed.join(", ")}.${isListed ? " List prices are Secure Cloud's of November 2026." : ""}`;
  return { range, basis: from(text) };
}
