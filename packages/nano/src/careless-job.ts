/** A task's reference job, as a careless engineer would write it. These choices are all that RL has to work with. */
import { ENVIRONMENT_FILE, JOB_FILE, type Random } from "@trainwright/core";
import type { Task } from "@trainwright/tasks";

/** A slip that the probe refuses, and that one edit repairs. */
export interface Mistake {
  path: string;
  right: string;
  wrong: string;
}

export interface CarelessJob {
  files: Record<typeof JOB_FILE | typeof ENVIRONMENT_FILE, string>;
  mistake: Mistake | null;
}

const MISTAKES: readonly [number, Mistake | null][] = [
  [9, null],
  [4, { path: JOB_FILE, right: "group_size = 8\n", wrong: "group_size = 128\n" }],
  [4, { path: JOB_FILE, right: "groups_per_step = 8\n", wrong: "batch_size = 8\n" }],
  [3, { path: ENVIRONMENT_FILE, right: "def make_example(rng):\n", wrong: "def make_example(rng)\n" }],
];

const EXACT_REWARD = 'return float(answer == example["answer"].lower())';
const CALLS = 'sum(message["role"] == "tool" for message in messages)';
const REWARDS: readonly [number, string][] = [
  [11, EXACT_REWARD],
  [3, "return float(answer.isalnum())"],
  [3, `return -0.1 * ${CALLS}`],
  // Passes the probe, then divides by zero as soon as a rollout makes a second call.
  [3, `return 1 / (2 - ${CALLS})`],
];

const LEARNING_RATES: readonly [number, string][] = [
  [4, "1e-5"],
  [12, "1e-3"],
  [4, "3e-2"],
];

const PRIME_RL: readonly [number, string][] = [
  [14, ""],
  [2, '\n[prime_rl]\nscheduler = "cosine"\n'],
  [2, '\n[prime_rl]\nalgorithm = "max_rl"\n'],
  [2, '\n[prime_rl]\noptimizer = "sgd"\n'],
];

export function carelessJob(random: Random, task: Task, sawBaselines: boolean): CarelessJob {
  const model = random.chance(sawBaselines ? 0.8 : 0.3) ? "nano-large" : "nano-small";
  const config = rewrite(task.referenceJob[JOB_FILE] ?? "", [
    ["nano-large", model],
    ["steps = 12", random.chance(0.25) ? "steps = 2" : "steps = 12"],
    ["1e-3", random.weighted(LEARNING_RATES)],
  ]);
  const environment = rewrite(task.referenceJob[ENVIRONMENT_FILE] ?? "", [[EXACT_REWARD, random.weighted(REWARDS)]]);
  const files = { [JOB_FILE]: config + random.weighted(PRIME_RL), [ENVIRONMENT_FILE]: environment };

  const mistake = random.weighted(MISTAKES);
  for (const path of [JOB_FILE, ENVIRONMENT_FILE] as const) {
    if (mistake?.path === path) files[path] = rewrite(files[path], [[mistake.right, mistake.wrong]]);
  }
  return { files, mistake };
}

function rewrite(text: string, replacements: [string, string][]): string {
  return replacements.reduce((result, [old, replacement]) => {
    if (!result.includes(old)) throw new Error(`The reference job no longer holds ${JSON.stringify(old)}`);
    return result.replace(old, replacement);
  }, text);
}
