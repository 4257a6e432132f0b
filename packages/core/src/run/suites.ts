/** A suite is one contest: any change to its tasks, limits, brief, reward or repeats makes a new version. */
import type { JobMethod } from "../job/config.ts";
import type { TaskSize } from "../job/task-kinds.ts";

export const SUITE_NAMES = ["hard", "quick", "real", "full"] as const;
export type SuiteName = (typeof SUITE_NAMES)[number];

export interface Suite {
  name: SuiteName;
  version: number;
  description: string;
  size: TaskSize;
  /** By task: the most tokens that a job may read and train on. */
  jobTokens: Record<string, number>;
  baseModels: string[];
  /** Empty leaves it to each task. */
  jobMethods: JobMethod[];
  /** Episodes for each task. Each has a training seed of its own, and an instance too if the task has any. */
  repeats: number;
  labJobs: number;
  labVersion: number;
}

export const QUICK_JOB_TOKENS = {
  "quick.sort": 30_000,
  "quick.cipher": 12_000,
  "quick.mirror": 20_000,
  "quick.code-words": 60_000,
  "quick.backward": 14_000,
};

export const HARD_JOB_TOKENS = {
  "hard.repair": 11_800,
  "hard.dirty-data": 10_500,
  "hard.shortcut": 13_440,
  "hard.choosing-data": 4872,
};

/** Two whole pilots, and some twenty other calls. */
export const INSTANCE_LAB_JOBS = 2.2;

/** Such a task is a family by itself. */
export const hasInstances = (task: unknown): boolean => Object.hasOwn(HARD_JOB_TOKENS, String(task));

type Named = Record<"tasks" | "families", string[]>;

/** A run's tasks replace its families. */
export const namedIn = ({ tasks, families }: Named): string[] => (tasks.length > 0 ? tasks : families);

export const playsInstances = (config: Named): boolean => namedIn(config).some(hasInstances);

export const FULL_FAMILIES = ["multi-hop", "calc-chain", "text-pipeline", "ledger", "routing", "triage"];

type Rules = Omit<Suite, "name" | "version">;

/** Under the first lab, a pilot's model could take the hidden eval. The third has the tools for a diagnosis. */
const underLabs = (labVersions: number[], rules: Omit<Rules, "labVersion">): Rules[] =>
  labVersions.map((labVersion) => ({ ...rules, labVersion }));

const realOn = (generated: string[]): Omit<Rules, "labVersion"> => ({
  description: "Three reasoning-gym tasks and a tool family, on SmolLM2-135M. About an hour on a CPU.",
  size: "small",
  jobTokens: { ...Object.fromEntries(generated.map((task) => [task, 12_000])), "multi-hop-small": 24_000 },
  baseModels: ["HuggingFaceTB/SmolLM2-135M-Instruct"],
  jobMethods: [],
  repeats: 2,
  labJobs: 1,
});

/** Each suite's versions, from the first. */
const SUITES: Record<SuiteName, readonly Rules[]> = {
  hard: underLabs([3], {
    description: "Four kinds of job that have gone wrong, to be mended from evidence. About ten minutes on a CPU.",
    size: "nano",
    jobTokens: HARD_JOB_TOKENS,
    baseModels: ["nano-large"],
    jobMethods: [],
    repeats: 5,
    labJobs: INSTANCE_LAB_JOBS,
  }),
  quick: underLabs([1, 2, 3], {
    description: "Five things that a nano model can learn only from the job's data. A few minutes on a CPU.",
    size: "nano",
    jobTokens: QUICK_JOB_TOKENS,
    baseModels: ["nano-large"],
    jobMethods: [],
    repeats: 3,
    labJobs: 3,
  }),
  real: [
    ...underLabs([1, 2], realOn(["real.chain-sum", "real.number-sequence", "real.spell-backward"])),
    ...underLabs([3], realOn(["real.chain-sum", "real.next-number", "real.reverse-words"])),
  ],
  full: underLabs([1, 2, 3], {
    description: "The six tool families at full size, on Qwen3. It needs GPUs.",
    size: "full",
    jobTokens: Object.fromEntries(FULL_FAMILIES.map((family) => [`${family}-full`, 3_000_000])),
    baseModels: ["Qwen/Qwen3-0.6B", "Qwen/Qwen3-1.7B"],
    jobMethods: ["sft", "grpo"],
    repeats: 3,
    labJobs: 2,
  }),
};

/** Null for a run outside any suite. With no version, it is the latest. */
export function suiteOf({ suite, suiteVersion }: { suite?: unknown; suiteVersion?: unknown }): Suite | null {
  const name = SUITE_NAMES.find((each) => each === suite);
  if (!name) return null;
  const version = Number(suiteVersion ?? SUITES[name].length);
  const found = SUITES[name][version - 1];
  return found ? { name, version, ...found } : null;
}

/** The latest version of each. */
export function listSuites(): (Suite & { tasks: string[] })[] {
  return SUITE_NAMES.flatMap((suite) => suiteOf({ suite }) ?? []).map((suite) => ({
    ...suite,
    tasks: Object.keys(suite.jobTokens),
  }));
}

/** What a suite sets in a run's config. The agent's own settings, and the size of its context, stay the agent's. */
export function suiteSettings(
  { version, size, jobTokens, baseModels, jobMethods, repeats, labJobs, labVersion }: Suite,
  brief: unknown = "lab",
) {
  const tasks = Object.keys(jobTokens);
  return {
    ...{ suiteVersion: version, mode: "evaluate", trainer: "built-in", tasks, taskSize: size, baseModels, jobMethods },
    steps: 1,
    // A group's episodes share an instance.
    ...(tasks.some(hasInstances)
      ? { groupsPerStep: tasks.length * repeats, groupSize: 1 }
      : { groupsPerStep: tasks.length, groupSize: repeats }),
    episode: {
      brief,
      briefVersion: brief === "lab" ? labVersion : undefined,
      labJobs,
      maxAttempts: 4,
      maxTurns: 60,
      maxNudges: 2,
    },
  };
}

/** Such a task has a dot in its name, which no user's can. */
export const isSuitesOwn = ({ name }: { name: string }): boolean => name.includes(".");
