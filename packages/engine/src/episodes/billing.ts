import type { AgentBackend } from "@trainwright/agents";
import { agentOf, InputError, type RunConfig, turnCostUsd, type Usage } from "@trainwright/core";
import type { StoredRun } from "@trainwright/db";
import type { Engine } from "../context.ts";
import { apiCostUsd } from "../work/api-prices.ts";
import { reserve } from "../work/budget.ts";
import type { Holder } from "../work/leased-work.ts";

/** What a run pays for the turns of `agent`, which is its own or its playbook's writer. */
export function billing(
  engine: Engine,
  holder: Holder,
  run: StoredRun,
  { agent }: RunConfig,
  { prices }: AgentBackend,
) {
  const isApi = agentOf(agent.model).provider !== null;
  const costOf = async (usage: Usage) => (isApi ? apiCostUsd(engine, run, agent, usage) : turnCostUsd(prices, usage));
  return {
    costOf,
    async reserve(atWorst: Usage): Promise<void> {
      const costUsd = await costOf(atWorst);
      // The launch found list prices, but this worker may have another URL for the provider.
      if (isApi && costUsd === null && run.config.budgetUsd !== undefined)
        throw new InputError(`A budget needs the input and output prices of ${agent.model}.`);
      await reserve(engine, holder, run.id, costUsd);
    },
    /** For the ledger. */
    async entryOf(usage: Usage | null) {
      const { cacheWriteTokens: _, ...tokens } = usage ?? {};
      return { ...tokens, costUsd: usage && (await costOf(usage)) };
    },
  };
}
