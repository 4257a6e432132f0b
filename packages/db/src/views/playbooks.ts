/** A run's playbooks, what made each, and what each has gained. */
import {
  describeRevision,
  type Gains,
  gainOver,
  type Pair,
  playbookText,
  playbookTokens,
  stageOf,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import type { Prisma } from "../generated/client.ts";
import { found } from "../not-found.ts";
import { playbooksOf, revisionsOf } from "../store/playbooks.ts";
import { withTaskNames } from "../store/task-ids.ts";

/** Each is one side of a pair. It has no episode until it has been scored. */
export async function pairedGroups(db: Tx, runId: string, where: Prisma.GroupWhereInput = {}) {
  const groups = await db.group.findMany({
    where: { ...where, runId, pair: { not: null } },
    orderBy: { number: "asc" },
    include: { episodes: { where: { status: "scored" }, select: { id: true, reward: true } } },
  });
  return (await withTaskNames(db, groups)).map(({ episodes: [episode], ...group }) => ({ ...group, episode }));
}
export type PairedGroup = Awaited<ReturnType<typeof pairedGroups>>[number];

export const isCheck = ({ role }: Pick<PairedGroup, "role">): boolean => role === "incumbent" || role === "candidate";

/** Only those that have both of their rewards. */
export function pairsOf(
  befores: PairedGroup[],
  afters: PairedGroup[],
): (Pair & Record<"beforeId" | "afterId", string>)[] {
  return befores.flatMap(({ task, pair, episode: first }) => {
    const second = afters.find((other) => other.task === task && other.pair === pair)?.episode;
    return first && second
      ? { task, before: Number(first.reward), after: Number(second.reward), beforeId: first.id, afterId: second.id }
      : [];
  });
}

export function checkedPairs(groups: PairedGroup[], step: number) {
  const side = (role: PairedGroup["role"]) =>
    groups.filter((each) => each.role === role && each.checkpoint === step - 1);
  return pairsOf(side("incumbent"), side("candidate"));
}

/** A text is tested once, so steps that have the same text have the same gain. None is given until all its tests are scored. */
function gainsAt(texts: string[], groups: PairedGroup[], step: number): Gains {
  const testsOf = (text: string | undefined) =>
    groups.filter((each) => !isCheck(each) && texts[each.checkpoint] === text);
  const [before, after, isUnchanged] = [testsOf(texts[0]), testsOf(texts[step]), texts[step] === texts[0]];
  const isMeasured = !isUnchanged && [...before, ...after].every(({ episode }) => episode);
  const gainOf = (role: PairedGroup["role"]) =>
    isMeasured
      ? gainOver(
          pairsOf(
            before.filter((each) => each.role === role),
            after,
          ),
        )
      : null;
  return { own: gainOf("test"), heldOut: gainOf(null), isUnchanged, beganEmpty: !texts[0] };
}

export async function latestGains(db: Tx, runId: string): Promise<Gains> {
  const texts = (await playbooksOf(db, runId)).map(playbookText);
  return gainsAt(texts, await pairedGroups(db, runId), texts.length - 1);
}

export async function viewPlaybooks(db: Tx, runId: string) {
  const [playbooks, revisions] = [await playbooksOf(db, runId), await revisionsOf(db, runId)];
  found(playbooks[0] ?? null, `playbook in run "${runId}"`);
  const [groups, texts] = [await pairedGroups(db, runId), playbooks.map(playbookText)];
  const ids = playbooks.flat().flatMap(({ source }) => source?.episodeIds ?? []);
  const sources = await db.episode.findMany({
    where: { id: { in: [...new Set(ids)] } },
    select: { id: true, number: true, reward: true, group: { select: { number: true, isHeldOut: true } } },
  });
  return {
    checkpoints: playbooks.map((lines, step) => ({
      ...{ step, lines, tokens: playbookTokens(playbookText(lines)) },
      gains: gainsAt(texts, groups, step),
    })),
    /** The last may be that of a step which has not ended. */
    revisions: revisions.map((revision) => {
      const { step, replies, edits = [] } = revision;
      const pairs = checkedPairs(groups, step);
      return { step, stage: stageOf(revision), summary: describeRevision(revision), replies, edits, pairs };
    }),
    /** The episodes that lines came from, but for those whose run has been deleted. */
    sources,
  };
}
