/** The share of node time spent computing while jobs wait for a node, in a nano run. */
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { formatShare, type RunConfigInput, sum } from "@trainwright/core";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { rounded, type Stack, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";

const [TARGET, SAMPLE_MS, MAX_NODES] = [0.85, 500, 8];

async function sample({ db, addresses: { nodeUrls, runtimeToken } }: Stack) {
  const headers = { authorization: `Bearer ${runtimeToken}` };
  const replies = await Promise.all(nodeUrls.map(async (url) => (await fetch(`${url}/health`, { headers })).text()));
  const clocks = {
    seconds: performance.now() / 1000,
    busySeconds: sum(replies.map((reply) => JSON.parse(reply).busySeconds)),
    idleCoreSeconds: sum(cpus().map(({ times }) => times.idle / 1000)),
  };
  const unfinished = await db.job.count({ where: { status: { in: ["queued", "training", "scoring"] } } });
  return { clocks, hasQueue: unfinished > nodeUrls.length };
}

async function measure(stack: Stack, config: RunConfigInput) {
  const { runId } = await stack.api.runs.launch({ config });
  const [nodes, total] = [stack.addresses.nodeUrls.length, { seconds: 0, busySeconds: 0, idleCoreSeconds: 0 }];
  for (let last = await sample(stack); await stack.db.run.count({ where: { id: runId, status: "running" } }); ) {
    const next = await sleep(SAMPLE_MS).then(() => sample(stack));
    const keys = last.hasQueue && next.hasQueue ? (Object.keys(total) as (keyof typeof total)[]) : [];
    for (const key of keys) total[key] += next.clocks[key] - last.clocks[key];
    last = next;
  }
  return {
    nodes,
    share: rounded(total.busySeconds / (total.seconds * nodes), 2),
    machineLoad: rounded(1 - total.idleCoreSeconds / (total.seconds * cpus().length), 2),
    queuedSeconds: rounded(total.seconds),
    jobs: await stack.db.job.count(),
  };
}

export async function utilisation(): Promise<Measurement> {
  const cores = Math.min(availableParallelism(), MAX_NODES);
  const preset = await withStack(TRAINING_SERVICES, (stack) => measure(stack, {}), cores);
  // With a node on every core, the worker can only take its time from theirs. A rented node has no such rival.
  const oneNode = await withStack(TRAINING_SERVICES, (stack) => measure(stack, { steps: 4 }), 1);
  return {
    value: preset.share,
    unit: "of node time",
    meetsTarget: preset.share >= TARGET,
    details: { ...preset, oneNode },
    text: `The machine was ${formatShare(preset.machineLoad)} busy. With one node, the share is ${oneNode.share}.`,
  };
}
