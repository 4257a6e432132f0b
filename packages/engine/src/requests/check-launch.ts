/** Whether a run would start. */

import { backendOf, configFor } from "@trainwright/agents";
import {
  apiModelsOf,
  type Finding,
  type LaunchCheck,
  launchCheck,
  modeOf,
  plural,
  type RunConfig,
} from "@trainwright/core";
import { dbNow, isHealthy } from "@trainwright/db";
import { tasksOfRun } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { longestJobSeconds } from "../upkeep/nodes.ts";
import { checkModels } from "./check-models.ts";

/** The first check of a model downloads its tokenizer. */
const AGENT_TIMEOUT_MS = 50_000;

export async function checkLaunch(engine: Engine, config: RunConfig, maySpend: boolean): Promise<LaunchCheck[]> {
  const detail = `Version ${engine.codeVersion} is running, and its sandbox passed its self-test.`;
  const rental = engine.pool.renterFor(config.nodes)?.rental;
  async function checkCompute(): Promise<LaunchCheck[]> {
    const checks = rental?.checks(config.nodes, await longestJobSeconds(engine.db, config));
    const named = Object.entries(checks ?? { Nodes: () => checkNodes(engine, config) });
    return Promise.all(named.map(([name, check]) => launchCheck(name, check)));
  }
  const checks = await Promise.all([
    modeOf(config).playsTasks
      ? checkCompute().catch((error: unknown) => launchCheck("Nodes", () => Promise.reject(error)))
      : [],
    config.steps > 0 ? backendOf(engine, config, AbortSignal.timeout(AGENT_TIMEOUT_MS)).check(maySpend) : [],
    checkApiModels(engine, config).catch(() => []),
    checkModels(engine, config).catch((error: unknown) => launchCheck("Models", () => Promise.reject(error))),
  ]);
  return [{ name: "Worker", result: "ok", detail }, ...checks.flat()];
}

/** Judges, a baseline behind an API, and a playbook's writer. */
async function checkApiModels(engine: Engine, config: RunConfig): Promise<LaunchCheck[]> {
  const { played } = await tasksOfRun(engine.db, config);
  const judges = played.flatMap(({ scorer }) => (scorer.kind === "judge" ? scorer : []));
  const models = [...judges, ...apiModelsOf(config).filter((model) => model !== config.agent)];
  const checks = models.map(async (model) => {
    const found = await backendOf(engine, configFor(model), AbortSignal.timeout(AGENT_TIMEOUT_MS)).check(false);
    return found.map((check) => ({ ...check, name: `${check.name} of ${model.model}` }));
  });
  return (await Promise.all(checks)).flat();
}

async function checkNodes({ db, pool }: Engine, { trainer, budgetUsd }: RunConfig): Promise<Finding> {
  const now = await dbNow(db);
  // This machine's nodes have new names at each start, and those of the start before seem healthy for a while yet.
  const all = (await db.node.findMany({ where: { isRented: false } })).filter(
    (node) => !pool.providers[node.provider].isThisMachine || pool.knows(node),
  );
  const nodes = all.filter((node) => isHealthy(node, now) && node.trainers.includes(trainer));
  if (nodes.length === 0) {
    if (all.some(({ state, problem }) => state === "booting" && !problem)) {
      return { result: "unsure", detail: "An SSH host is still starting, and no other node will do." };
    }
    const [lack, cause] =
      trainer === "prime-rl" ? ["with prime-rl ", all.find((node) => node.trainerProblem)?.trainerProblem] : [""];
    throw new Error(`No node ${lack}answers, so no job could train. ${cause ?? ""}`.trim());
  }
  const devices = [...new Set(nodes.map(({ device }) => device))].join(", ");
  const free = nodes.filter(({ heldBy }) => heldBy === null).length;
  const detail = `${plural(nodes.length, "node")} on ${devices}, ${free} free.`;
  return budgetUsd !== undefined && nodes.some(({ priceUsdPerHour }) => priceUsdPerHour === null)
    ? { result: "unsure", detail: `${detail} The budget cannot count a node that has no price.` }
    : { result: "ok", detail };
}
