import { backendOf, type Seat } from "@trainwright/agents";
import { recordCost, runCosts, type StoredRun, saveDraft } from "@trainwright/db";
import type { Agent } from "@trainwright/harness";
import type { Engine } from "../context.ts";
import type { Holder } from "../work/leased-work.ts";
import { billing } from "./billing.ts";

type Place = Pick<Seat, "episodeId" | "seed" | "weights">;

/** The run's agent, tied to one episode: its turns are budgeted, billed and shown as they are written. */
export function seatAgent(engine: Engine, holder: Holder, run: StoredRun, place: Place): Agent {
  const { id: runId, config } = run;
  const { db, bus } = engine;
  const { episodeId } = place;
  const backend = backendOf(engine, config, holder.signal);
  const { costOf, reserve, entryOf } = billing(engine, holder, run, config, backend);
  const seat: Seat = {
    ...place,
    reserve,
    async isWithinAllowance(atWorst) {
      if (config.tune.budgetUsd === undefined) return true;
      const spentUsd = (await runCosts(db, [runId]))(runId);
      const costUsd = await costOf(atWorst);
      // A cost that is unknown cannot be kept in a budget.
      return spentUsd !== null && costUsd !== null && spentUsd + costUsd <= config.tune.budgetUsd;
    },
    bill: async (usage) => recordCost(db, { kind: "llm", runId, episodeId, ...(await entryOf(usage)) }),
    async showDraft(seq, message) {
      await holder.write((tx) => saveDraft(tx, episodeId, { seq, message }));
      await bus.live.publish(`transcript:${episodeId}`);
    },
  };
  return backend.play(seat);
}
