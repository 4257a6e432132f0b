/** The node pool. A node serves one piece of work at a time, named by that work's lease key. */
import type { Db, Node, Tx } from "@trainwright/db";
import { RuntimeClient } from "./runtime-client.ts";

const POOL_LOCK = 7_400_001;
const HEALTH_TIMEOUT_MS = 10_000;
/** A node that has been silent this long gets no new work. */
const QUIET_SECONDS = 10;
/** A node that has been silent this long leaves the pool, and its work goes to another. */
const LOST_SECONDS = 120;

export interface NodeSource {
  urls: readonly string[];
  token: string;
  priceUsdPerHour: number | null;
}

/** Registers the nodes that answer. Returns why each of the others did not. */
export async function registerNodes(db: Db, { urls, token, priceUsdPerHour }: NodeSource): Promise<unknown[]> {
  const checks = urls.map(async (url) => {
    const node = new RuntimeClient(url, token, db, AbortSignal.timeout(HEALTH_TIMEOUT_MS));
    const device = await node.device();
    await db.$executeRaw`
      INSERT INTO "Node" (url, device, "priceUsdPerHour", "healthyAt") VALUES (${url}, ${device}, ${priceUsdPerHour}, now())
      ON CONFLICT (url) DO UPDATE
      SET device = excluded.device, "priceUsdPerHour" = excluded."priceUsdPerHour", "healthyAt" = now()`;
  });
  return (await Promise.allSettled(checks)).flatMap((check) => (check.status === "rejected" ? [check.reason] : []));
}

/** Those that may be given work, the most recently heard from first. */
export function healthyNodes(db: Tx): Promise<Node[]> {
  return db.$queryRaw`
    SELECT * FROM "Node" WHERE "healthyAt" > now() - ${QUIET_SECONDS} * interval '1 s' ORDER BY "healthyAt" DESC`;
}

/** Takes a node that failed out of the pool, until it next answers a health check. */
export async function dropNode(db: Db, heldBy: string): Promise<void> {
  await db.node.deleteMany({ where: { heldBy } });
}

/**
 * Frees the nodes whose work is over, and gives free nodes to work that has none, first come first served.
 * Returns the work that now holds a node.
 */
export function assignNodes<Work extends { key: string }>(
  db: Db,
  wanted: (tx: Tx) => Promise<Work[]>,
): Promise<Work[]> {
  return db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POOL_LOCK})`;
    await tx.$executeRaw`DELETE FROM "Node" WHERE "healthyAt" < now() - ${LOST_SECONDS} * interval '1 s'`;
    const work = await wanted(tx);
    await tx.node.updateMany({ where: { heldBy: { notIn: work.map(({ key }) => key) } }, data: { heldBy: null } });

    const free = (await healthyNodes(tx)).filter(({ heldBy }) => heldBy === null);
    const held = new Set((await tx.node.findMany()).map(({ heldBy }) => heldBy));
    for (const { key } of work.filter((each) => !held.has(each.key))) {
      const node = free.shift();
      if (!node) break;
      await tx.node.updateMany({ where: { url: node.url }, data: { heldBy: key } });
      held.add(key);
    }
    return work.filter(({ key }) => held.has(key));
  });
}
