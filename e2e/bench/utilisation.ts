/** The share of node time spent computing while jobs wait for a node, in a whole nano run. */
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "@trainwright/core";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { rounded, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";

const [TARGET, SAMPLE_MS] = [0.85, 500];

export function utilisation(): Promise<Measurement> {
  return withStack(TRAINING_SERVICES, async ({ api, db, addresses: { nodeUrls, runtimeToken } }) => {
    async function sample() {
      const headers = { authorization: `Bearer ${runtimeToken}` };
      const replies = await Promise.all(
        nodeUrls.map(async (url) => (await fetch(`${url}/health`, { headers })).text()),
      );
      const at = performance.now() / 1000;
      const unfinished = await db.job.count({ where: { status: { in: ["queued", "training", "scoring"] } } });
      return {
        at,
        busy: sum(replies.map((reply) => JSON.parse(reply).busySeconds)),
        hasQueue: unfinished > nodeUrls.length,
      };
    }
    const { runId } = await api.runs.launch({ config: {} });
    let [last, busySeconds, nodeSeconds] = [await sample(), 0, 0];
    while (await db.run.count({ where: { id: runId, status: "running" } })) {
      const next = await sleep(SAMPLE_MS).then(sample);
      if (last.hasQueue && next.hasQueue) {
        busySeconds += next.busy - last.busy;
        nodeSeconds += (next.at - last.at) * nodeUrls.length;
      }
      last = next;
    }
    const [value, details] = [
      rounded(busySeconds / nodeSeconds, 2),
      { nodeSeconds: rounded(nodeSeconds), jobs: await db.job.count() },
    ];
    const text = `Jobs were queued for ${details.nodeSeconds} node-seconds.`;
    return { value, unit: "of node time", meetsTarget: value >= TARGET, details, text };
  });
}
