/** What it means for a run's config that its checkpoints are playbooks. */
import type { SettingProblem } from "../errors.ts";
import { plural } from "../format.ts";
import { agentOf } from "../run/agents.ts";
import { learnsFromReward, MAIN_MODES } from "../run/modes/index.ts";
import type { Conflicts } from "../run/modes/mode.ts";
import { NANO_AGENT, type RunSettings } from "../run/settings.ts";
import { HARD_JOB_TOKENS, playsInstances } from "../run/suites.ts";
import { playbookTokens } from "./lines.ts";
import { usesPlaybook, writerOf } from "./settings.ts";

const HELD_OUT = "hard.choosing-data";

export const PLAYBOOK_PRESET = {
  ...{ steps: 6, groupsPerStep: 3, groupSize: 3 },
  // The gain is then measured only at the start and at the end.
  ...{ heldOutEvery: 100, heldOutFamilies: [] },
  episode: { brief: "lab" },
};

/** The preset's own, unless the run names others. */
export const PLAYBOOK_TASKS = {
  tasks: Object.keys(HARD_JOB_TOKENS).filter((task) => task !== HELD_OUT),
  heldOutFamilies: [HELD_OUT],
};

export const learnsPlaybook = (config: RunSettings): boolean => usesPlaybook(config) && learnsFromReward(config);

/** A task with no instances has only its two splits. So selection items teach and check a playbook, and hidden ones report. */
export const learnsOnSelectionItems = (config: RunSettings): boolean =>
  learnsPlaybook(config) && !playsInstances(config);

/** What the scores of a run's steps are called. */
export const stepScoreName = (config: RunSettings) =>
  learnsOnSelectionItems(config) ? "Selection score" : "Hidden score";

/** One side of a pair is one episode, as more instances tell more than repeats do. */
export const groupSizeOf = ({ groupSize }: RunSettings, { pair }: { pair?: number | null }): number =>
  typeof pair === "number" ? 1 : groupSize;

/** The episodes that check and test a playbook, and the instances that they play. */
export function pairedWork({ steps, heldOutEvery, playbook }: RunSettings, tasks: number) {
  const [checks, tests] = [playbook.maxEdits > 0 ? steps * playbook.checks : 0, tasks * playbook.tests];
  return {
    episodes: 2 * checks + tests * (checks > 0 ? Math.ceil(steps / heldOutEvery) + 1 : 1),
    instances: checks + tests,
  };
}

export function playbookConflicts(config: RunSettings): Conflicts {
  const { start, writer, baseUrl, maxTokens } = config.playbook;
  const tokens = playbookTokens(start ?? "");
  return {
    learner: usesPlaybook(config) && !MAIN_MODES.includes(config.mode) && "a playbook is for mode train or evaluate",
    "playbook.start": usesPlaybook(config)
      ? tokens > maxTokens && `it has ${plural(tokens, "token")}, and playbook.maxTokens is ${maxTokens}`
      : start !== undefined && 'this needs learner = "playbook"',
    "playbook.baseUrl": baseUrl !== undefined && !writer && "name the writer",
  };
}

/** These keep a run from starting, and not a form from showing the preset. */
export function playbookProblems(config: RunSettings): SettingProblem[] {
  if (usesPlaybook(config) && config.agent.model === NANO_AGENT)
    return [{ key: "agent.model", message: "the nano agent cannot read a playbook. Name another (--agent)." }];
  // An endpoint that the user has named may be free, and have no price to count.
  const isPaid = [config.agent, writerOf(config) ?? []]
    .flat()
    .some(({ model, baseUrl }) => agentOf(model).provider && !baseUrl);
  return learnsPlaybook(config) && isPaid && config.budgetUsd === undefined
    ? [{ key: "budgetUsd", message: "learning a playbook through a provider's API needs a budget (--budget)." }]
    : [];
}
