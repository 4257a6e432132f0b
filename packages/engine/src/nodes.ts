import { assignNodes, dropNode, RuntimeClient } from "@trainwright/compute";
import { timeCostUsd } from "@trainwright/core";
import { busyKeys, LeaseLost, recordCost, type Tx } from "@trainwright/db";
import type { QueueName } from "@trainwright/queue";
import type { Engine } from "./context.ts";
import { type Holder, leaseKey } from "./leased-work.ts";

/** Gives nodes to the work that needs one. That work is queued only once it has a node, so no handler waits. */
export async function dispatch({ db, bus }: Engine): Promise<void> {
  const placed = await assignNodes(db, workNeedingNodes);
  const busy = await busyKeys(db);
  for (const { queue, id } of placed.filter(({ key }) => !busy.has(key))) await bus.queues.enqueue(queue, id);
}

async function workNeedingNodes(tx: Tx) {
  const oldestFirst = { select: { id: true }, orderBy: { createdAt: "asc" } } as const;
  const runs = await tx.run.findMany({ where: { status: "running", preparedAt: null }, ...oldestFirst });
  const mayStart = [{ runId: null }, { run: { status: "running" as const } }];
  const jobs = await tx.job.findMany({
    where: {
      OR: [
        { status: "queued", OR: mayStart },
        // A pause lets paid work finish, unless the run paused itself because this work fails.
        { status: { in: ["training", "scoring"] }, OR: [{ runId: null }, { run: { pauseReason: null } }] },
      ],
    },
    ...oldestFirst,
  });
  const work = (queue: QueueName, id: string) => ({ queue, id, key: leaseKey(queue, id) });
  return [...runs.map(({ id }) => work("prepareRun", id)), ...jobs.map(({ id }) => work("trainJob", id))];
}

/** Runs `work` on the node that was given to this holder, if it still has one, and bills the time. */
export async function onHeldNode(
  engine: Engine,
  holder: Holder,
  billTo: { runId: string | null; jobId?: string },
  work: (node: RuntimeClient, device: string) => Promise<void>,
): Promise<void> {
  const { db } = engine;
  const node = await db.node.findUnique({ where: { heldBy: holder.key } });
  if (!node) return;
  const startedAt = performance.now();
  try {
    await work(new RuntimeClient(node.url, engine.nodes.token, db, holder.signal), node.device);
  } catch (error) {
    // An interrupted holder keeps its node, so that the next one rejoins the job there.
    if (!holder.signal.aborted && !(error instanceof LeaseLost)) await dropNode(db, holder.key);
    throw error;
  } finally {
    const seconds = (performance.now() - startedAt) / 1000;
    await recordCost(db, { kind: "node", ...billTo, seconds, costUsd: timeCostUsd(node.priceUsdPerHour, seconds) });
  }
}
