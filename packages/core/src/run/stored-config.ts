/** A run's config as the database holds it. It carries its format's version, and no preset touches it again. */
import { InputError } from "../errors.ts";
import type { ListPrices } from "../money/api-prices.ts";
import type { RunConfig } from "./config.ts";
import { RunSettings } from "./settings.ts";

type Tree = Record<string, unknown>;

/** Each takes a config from its own version, counted from 1, to the next. Add one with any change to keys or defaults. */
const UPGRADERS: readonly ((config: Tree) => Tree)[] = [
  // Version 1 had one brief for every agent, no thinking, and only the methods that a task allows.
  (config) => ({
    ...config,
    jobMethods: [],
    agent: { ...(config.agent as Tree), thinking: false },
    episode: { ...(config.episode as Tree), brief: "nano", briefVersion: 1 },
  }),
  // The first default image was one that prime-rl never published.
  (config) => {
    const nodes = config.nodes as Tree | undefined;
    if (nodes?.image !== "primeintellect/prime-rl:v0.8.1.dev67") return config;
    return { ...config, nodes: { ...nodes, image: "ghcr.io/primeintellect-ai/prime-rl:v0.8.1.dev63" } };
  },
  // Version 3 neither clipped the agent's gradient nor capped its ratios.
  (config) => ({ ...config, maxGradNorm: 0, maxRatio: 0 }),
];

const CONFIG_VERSION = UPGRADERS.length + 1;

/** The run's list prices are stored beside its settings and not among them, so that a copy or a fork gets its own. */
export function toStoredConfig(config: RunConfig, listPrices: ListPrices | null = null): string {
  return JSON.stringify({ version: CONFIG_VERSION, ...config, listPrices });
}

/** Null until the run's first call to a chat API. A run from before there were list prices has none, and gets none. */
export function storedListPrices(json: string): ListPrices | null {
  const { listPrices = {} } = JSON.parse(json);
  return listPrices;
}

export function fromStoredConfig(json: string): RunConfig {
  const { version = 1, listPrices: _, ...stored } = JSON.parse(json);
  if (version > CONFIG_VERSION) throw new InputError(`A run is from a newer Trainwright (config version ${version}).`);
  return RunSettings.parse(UPGRADERS.slice(version - 1).reduce((config, upgrade) => upgrade(config), stored));
}
