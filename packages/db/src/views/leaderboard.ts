/** Ranks evaluations. Two share a board only if they were played under the same conditions, on the same items. */
import {
  agentOf,
  type Contestant,
  computeReward,
  conditionsOf,
  differencesOf,
  idleReward,
  isWonByJunk,
  type Line,
  mean,
  modeOf,
  placeOf,
  playbookMark,
  playsInstances,
  rewardInterval,
  type TaskSummary,
  trainedScores,
  usesPlaybook,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { baselinesOfRun, bestScoreOf, type Untrained } from "../store/baselines.ts";
import { loadPlaybook } from "../store/playbooks.ts";
import { referencesOf } from "../store/references.ts";
import { findRuns, type StoredRun } from "../store/runs.ts";
import { runCosts } from "./costs.ts";
import { type RunReward, rewardsOf } from "./rewards.ts";

interface Evaluation {
  run: StoredRun;
  parentName: string | undefined;
  playbook: Line[] | null;
  untrained: Map<string, Untrained[]>;
  result: RunReward;
  costUsd: number | null;
}

function agentName({ run: { config, parentStep }, parentName, playbook }: Evaluation): string {
  const checkpoint = parentStep === null ? null : `${parentName ?? "A deleted run"}, checkpoint ${parentStep}`;
  if (!playbook) return checkpoint ?? config.agent.model;
  const origin = checkpoint && ` (${checkpoint}${config.playbook.start === undefined ? "" : ", edited"})`;
  return `${config.agent.model} with ${playbook.length > 0 ? `playbook ${playbookMark(playbook)}` : "an empty playbook"}${origin ?? ""}`;
}

function entryOf(evaluation: Evaluation) {
  const { run, playbook, result, costUsd } = evaluation;
  const { config, parentId, parentStep } = run;
  const { isOutside } = agentOf(config.agent.model);
  const { episodes, reward, margin, validShare, uplift, byTask } = result;
  return {
    runId: run.id,
    runName: run.name,
    agent: agentName(evaluation),
    /** Its mark, which is equal for equal texts. */
    playbook: playbook && playbookMark(playbook),
    checkpoint: parentStep === null ? null : { runId: parentId, step: parentStep },
    isOutside,
    ...{ episodes, reward, margin, validShare, uplift, byTask },
    /** Episodes that errored or have not been played. An evaluation that lacks any is not ranked. */
    missingEpisodes: config.steps * config.groupsPerStep * config.groupSize - episodes,
    /** What an MCP client pays for its own tokens is unknown here. */
    costUsd: isOutside ? null : costUsd,
  };
}

type Baseline = Contestant & { uplift: number | null };

/** They define an instance's scale, and so have no spread on it. */
const SCALE_ENDS: Baseline[] = [
  { agent: "The solved job", reward: 1, margin: 0, uplift: null },
  { agent: "The starting job", reward: 0, margin: 0, uplift: null },
];

/** What needs no agent: the reference job once all of its repeats are measured, and the untrained model. */
async function baselinesOf(db: Tx, { run, untrained }: Evaluation, tasks: string[]): Promise<Baseline[]> {
  if (playsInstances(run.config)) return SCALE_ENDS;
  const reward = Number(mean(tasks.map((task) => idleReward(bestScoreOf(untrained.get(task)), run.config.reward))));
  const idle = { agent: "A job that teaches nothing", reward, margin: 0, uplift: 0 };
  const references = await referencesOf(db, run);
  const scored = references.flatMap(({ task, result }) => {
    const trained = result && trainedScores({ ...result, trainSeconds: 1 }, 1);
    return trained === undefined
      ? []
      : { task, ...computeReward({ attempts: 1, valid: true, trained }, run.config.reward) };
  });
  if (scored.length === 0 || scored.length < references.length) return [idle];
  const repeatsOf = (task: string) =>
    scored.filter((each) => each.task === task).map((each) => ({ episodes: 1, total: each.reward }));
  const { mean: center, margin } = rewardInterval(tasks.map((task) => ({ weight: 1, clusters: repeatsOf(task) })));
  return [
    { agent: "The reference job", reward: center, margin, uplift: mean(scored.map(({ uplift }) => uplift)) },
    idle,
  ];
}

/** An evaluation outside a suite is judged on the tasks that it reached. */
function boardKeyOf({ run, result, untrained }: Evaluation) {
  const tasks = (run.config.suite ? Object.keys(run.taskVersions) : result.tasks).toSorted();
  const baseModels = [
    ...new Set(tasks.flatMap((task) => untrained.get(task) ?? []).map(({ baseModel }) => baseModel)),
  ].sort();
  const { suite: name, suiteVersion: version = 1 } = run.config;
  const items = tasks.map((task) => run.taskVersions[task]).join();
  // A player from outside may have tools and a memory of its own, which nothing here can see.
  const { isOutside } = agentOf(run.config.agent.model);
  return {
    suite: name ? { name, version } : null,
    tasks,
    baseModels,
    items,
    isOutside,
    conditions: conditionsOf(run.config),
  };
}

/** `evaluations` belong on one board, and come newest first. `newer` are the boards above this one. */
async function boardOf(db: Tx, evaluations: [Evaluation, ...Evaluation[]], newer: Evaluation[], known: TaskSummary[]) {
  const [latest] = evaluations;
  const { suite, tasks, baseModels, items, isOutside } = boardKeyOf(latest);
  const namesake = newer
    .map(boardKeyOf)
    .find((other) => other.suite?.name === suite?.name && `${other.tasks}` === `${tasks}`);
  const hasOldItems = namesake !== undefined && namesake.items !== items;
  const entries = evaluations.map(entryOf).sort((a, b) => b.reward - a.reward);
  const baselines = await baselinesOf(db, latest, tasks);
  const won = known.filter((task) => tasks.includes(task.name) && isWonByJunk(task)).map(({ name }) => name);
  const ranked: Contestant[] =
    won.length > 0 ? [] : [...entries.filter(({ missingEpisodes }) => missingEpisodes <= 0), ...baselines];
  const contest = suite ? `Suite ${suite.name}, version ${suite.version}` : `No suite: ${tasks.join(", ")}`;
  const placed = <Row extends Contestant>(row: Row) => ({
    ...row,
    ...(ranked.includes(row) ? placeOf(row, ranked) : { rank: null, tiedWith: [] }),
  });
  return {
    ...{ suite, tasks, baseModels, isOutside },
    hasInstances: playsInstances(latest.run.config),
    title: isOutside ? `${contest}, played from outside` : contest,
    whyUnranked: won.length > 0 ? `Nothing is ranked here, as junk scores well on ${won.join(", ")}.` : null,
    /** From the suite's own conditions, or outside a suite from the defaults. */
    differences: [...differencesOf(latest.run.config), ...(hasOldItems ? ["an earlier version of the eval"] : [])],
    entries: entries.map(placed),
    baselines: baselines.map(placed),
  };
}

/** A suite's evaluation shows from its first scored episode, and any other once it has ended. */
async function loadEvaluations(db: Tx): Promise<Evaluation[]> {
  const all = await findRuns(db, { orderBy: { createdAt: "desc" } });
  const runs = all
    // On items of its own, an evaluation has no rivals.
    .filter(
      ({ config, status }) =>
        modeOf(config).isOnLeaderboard && config.freshItems === undefined && status !== "cancelled",
    )
    .filter(({ config, status }) => config.suite || status === "completed");
  const ids = runs.map(({ id }) => id);
  const [costOf, results] = [await runCosts(db, ids), await rewardsOf(db, runs)];
  const evaluations: Evaluation[] = [];
  for (const [index, run] of runs.entries()) {
    const [result, parentName] = [results[index], all.find(({ id }) => id === run.parentId)?.name];
    if (result)
      evaluations.push({
        run,
        parentName,
        playbook: usesPlaybook(run.config) ? await loadPlaybook(db, run.id, 0) : null,
        result,
        untrained: await baselinesOfRun(db, run.id),
        costUsd: costOf(run.id),
      });
  }
  return evaluations;
}

/** The suites' own boards come first, then those that differ from a suite, then the rest. */
export async function viewLeaderboards(db: Tx, known: TaskSummary[]) {
  const byBoard = new Map<string, [Evaluation, ...Evaluation[]]>();
  for (const evaluation of await loadEvaluations(db)) {
    const key = JSON.stringify(boardKeyOf(evaluation));
    byBoard.set(key, [...(byBoard.get(key) ?? []), evaluation]);
  }
  const groups = [...byBoard.values()];
  const boards = await Promise.all(
    groups.map((group, index) =>
      boardOf(
        db,
        group,
        groups.slice(0, index).map(([latest]) => latest),
        known,
      ),
    ),
  );
  const tier = ({ suite, differences }: (typeof boards)[number]) => (suite ? Math.sign(differences.length) : 2);
  return boards.sort((a, b) => tier(a) - tier(b));
}
