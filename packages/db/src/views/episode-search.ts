/** Finds a run's episodes by what happened in them, and by what was said. */

import { type EPISODE_ORDERS, EPISODES_A_PAGE, type OUTCOMES } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import type { Prisma } from "../generated/client.ts";
import { mayHold, textsOf } from "../store/episode-index.ts";
import { loadRun } from "../store/runs.ts";
import { taskIds, taskNames } from "../store/task-ids.ts";
import { LISTED_JOB } from "./scored-jobs.ts";

const SCAN = { batch: 30, most: 1000, ms: 25, firstEvents: 8 };
const EXCERPT_CHARS = 50;

export interface EpisodeFilter {
  runId: string;
  from?: number;
  to?: number;
  tasks?: string[];
  outcome?: (typeof OUTCOMES)[number];
  baseModel?: string;
  failure?: string;
}

export interface EpisodeSearch extends EpisodeFilter {
  text?: string;
  order: (typeof EPISODE_ORDERS)[number];
  /** How many episodes, in this order, have been looked at already. */
  cursor: number;
}

const WITH_OUTCOME: Record<(typeof OUTCOMES)[number], Prisma.EpisodeWhereInput> = {
  unscored: { status: { notIn: ["scored", "errored"] } },
  errored: { status: "errored" },
  "never submitted": { status: "scored", attempts: 0 },
  invalid: { status: "scored", attempts: { gt: 0 }, jobId: null },
  crashed: { status: "scored", job: { status: "crashed" } },
  "no uplift": { uplift: 0 },
  "beat baseline": { uplift: { gt: 0 } },
};

const IN_RUN_ORDER: Prisma.EpisodeOrderByWithRelationInput[] = [
  { group: { isHeldOut: "asc" } },
  { group: { number: "asc" } },
  { number: "asc" },
];

const SORTED: Record<EpisodeSearch["order"], Prisma.EpisodeOrderByWithRelationInput[]> = {
  oldest: IN_RUN_ORDER,
  newest: [{ group: { isHeldOut: "asc" } }, { group: { number: "desc" } }, { number: "asc" }],
  best: [{ reward: { sort: "desc", nulls: "last" } }, ...IN_RUN_ORDER],
  worst: [{ reward: { sort: "asc", nulls: "last" } }, ...IN_RUN_ORDER],
};

const idsOf = async (db: Tx, tasks?: string[]) => tasks?.map(await taskIds(db, tasks));

async function whereOf(db: Tx, filter: EpisodeFilter): Promise<Prisma.EpisodeWhereInput> {
  const { runId, from, to, tasks, outcome, baseModel, failure } = filter;
  const step = from === undefined && to === undefined ? undefined : { gte: from, lte: to };
  return {
    runId,
    group: { step, taskId: { in: await idsOf(db, tasks) } },
    job: baseModel === undefined ? undefined : { baseModel },
    failures: failure === undefined ? undefined : { has: failure },
    AND: outcome && WITH_OUTCOME[outcome],
  };
}

type Excerpt = Record<"before" | "match" | "after", string>;

/** An excerpt from each of these episodes that holds `text`, in any letter case, width and composition. */
async function excerptsOf(db: Tx, episodeIds: string[], text: string) {
  const pattern = new RegExp(text.normalize("NFKC").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
  const excerpts = new Map<string, Excerpt>();
  // Only an episode's first match is wanted, so its events are read in ever larger parts until one is found.
  for (let [ids, from, to] = [episodeIds, 0, SCAN.firstEvents]; ids.length > 0; [from, to] = [to, to * 4]) {
    const rows = await db.$queryRaw<{ episodeId: string; seq: number; eventJson: string }[]>`
      SELECT "episodeId", seq, "eventJson" FROM "EpisodeEvent"
      WHERE "episodeId" = ANY(${ids}) AND seq >= ${from} AND seq < ${to} ORDER BY seq`;
    for (const { episodeId, eventJson } of rows) {
      const excerpt = !excerpts.has(episodeId) && excerptOf(eventJson, pattern);
      if (excerpt) excerpts.set(episodeId, excerpt);
    }
    ids = rows.filter(({ episodeId, seq }) => seq === to - 1 && !excerpts.has(episodeId)).map((row) => row.episodeId);
  }
  return excerpts;
}

function excerptOf(eventJson: string, pattern: RegExp): Excerpt | undefined {
  const found = textsOf(COLUMNS.episodeEvent.event.decode(eventJson))
    .map((each) => pattern.exec(each.normalize("NFKC")))
    .find((each) => each !== null);
  if (!found) return;
  const { 0: match, index, input } = found;
  const [before, end] = [input.slice(Math.max(0, index - EXCERPT_CHARS), index), index + match.length];
  return { before, match, after: input.slice(end, end + EXCERPT_CHARS) };
}

async function listedIds(db: Tx, search: Omit<EpisodeSearch, "cursor">, skip = 0, take?: number): Promise<string[]> {
  const listed = { where: await whereOf(db, search), orderBy: SORTED[search.order], skip, take };
  return (await db.episode.findMany({ ...listed, select: { id: true } })).map(({ id }) => id);
}

/** It reads for only a moment, so that a long search can show its progress. `searched` is null if none can match. */
async function searchText(db: Tx, search: EpisodeSearch, text: string) {
  const matches = new Map<string, Excerpt | null>();
  const ofRun = await mayHold(db, text, search, SCAN.most);
  if (ofRun.size === 0) return { matches, searched: null };

  const isRare = ofRun.size < SCAN.most;
  const ids = await listedIds(db, search, search.cursor, isRare ? undefined : SCAN.most);
  const candidates = isRare ? ofRun : await mayHold(db, text, { ids }, SCAN.most);
  const unread = ids.filter((id) => candidates.has(id));
  const deadline = performance.now() + SCAN.ms;
  while (unread.length > 0 && matches.size <= EPISODES_A_PAGE && performance.now() < deadline) {
    for (const match of await excerptsOf(db, unread.splice(0, SCAN.batch), text)) matches.set(...match);
  }
  return { matches, searched: search.cursor + (unread[0] ? ids.indexOf(unread[0]) : ids.length) };
}

async function listPage(db: Tx, search: EpisodeSearch) {
  const ids = await listedIds(db, search, search.cursor, EPISODES_A_PAGE);
  return {
    matches: new Map<string, Excerpt | null>(ids.map((id) => [id, null])),
    searched: search.cursor + ids.length,
  };
}

/** The matches before and after an episode, in the search's order. */
export async function findNeighbours(db: Tx, search: Omit<EpisodeSearch, "cursor">, episodeId: string) {
  const { text } = search;
  const ids = await listedIds(db, search);
  const candidates = text ? await mayHold(db, text, { ids }, ids.length) : null;
  async function firstMatch(inOrder: string[]): Promise<string | null> {
    if (!text) return inOrder[0] ?? null;
    for (const unread = inOrder.filter((id) => candidates?.has(id)); unread.length > 0; ) {
      const batch = unread.splice(0, SCAN.batch);
      const excerpts = await excerptsOf(db, batch, text);
      if (excerpts.size > 0) return batch.find((id) => excerpts.has(id)) ?? null;
    }
    return null;
  }
  const at = ids.indexOf(episodeId);
  return {
    previousId: await firstMatch(ids.slice(0, Math.max(0, at)).reverse()),
    nextId: await firstMatch(ids.slice(at + 1)),
  };
}

/** The next matches from `cursor` on. */
export async function findEpisodes(db: Tx, search: EpisodeSearch) {
  await loadRun(db, search.runId);
  const [total, { matches, searched }] = await Promise.all([
    db.episode.count({ where: await whereOf(db, search) }),
    search.text ? searchText(db, search, search.text) : listPage(db, search),
  ]);
  const include = {
    group: { select: { number: true, isHeldOut: true, step: true, taskId: true } },
    job: LISTED_JOB,
  };
  const rows = await db.episode.findMany({
    where: { id: { in: [...matches.keys()] } },
    include,
    orderBy: SORTED[search.order],
    omit: { draftJson: true, reportJson: true },
  });
  const nameOf = await taskNames(
    db,
    rows.map(({ group }) => group.taskId),
  );
  return {
    episodes: rows.map(({ group: { taskId, ...group }, ...row }) => ({
      ...row,
      group: { ...group, task: nameOf(taskId) },
      excerpt: matches.get(row.id) ?? null,
    })),
    searched: searched ?? total,
    total,
  };
}

/** The commonest probe errors and crashes, each with how many episodes it struck. */
export async function countFailures(db: Tx, { runId, from, to, tasks }: EpisodeFilter) {
  const ids = (await idsOf(db, tasks)) ?? null;
  return db.$queryRaw<{ failure: string; episodes: number; lastStep: number | null }[]>`
    SELECT failure, count(*)::int AS episodes, max(g.step) AS "lastStep"
    FROM "Episode" e JOIN "Group" g ON g.id = e."groupId", unnest(e.failures) failure
    WHERE e."runId" = ${runId} AND (${ids}::text[] IS NULL OR g."taskId" = ANY(${ids}))
      AND (${from ?? null}::int IS NULL OR g.step >= ${from ?? null}) AND (${to ?? null}::int IS NULL OR g.step <= ${to ?? null})
    GROUP BY failure ORDER BY episodes DESC, failure LIMIT 20`;
}
