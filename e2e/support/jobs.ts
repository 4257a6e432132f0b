import type { Files } from "@trainwright/core";
import { BUILT_IN_TASKS, NANO_WORDS, type Task } from "@trainwright/tasks";

export const TASK = BUILT_IN_TASKS[0] as Task;
/** The number of the first line that `jobWithCode` adds. */
export const ADDED_LINE = String(TASK.referenceJob["environment.py"]).split("\n").length;

/** The reference job with its reward() replaced by one with this body. */
export function jobWithReward(...body: string[]): Files {
  return jobWithCode("def reward(example, messages):", ...body.map((line) => `    ${line}`));
}

/** The reference job with these lines at the end of environment.py. */
export function jobWithCode(...lines: string[]): Files {
  return { ...TASK.referenceJob, "environment.py": `${TASK.referenceJob["environment.py"]}${lines.join("\n")}\n` };
}

export function jobWithSettings(...lines: string[]): Files {
  return { ...TASK.referenceJob, "job.toml": `${TASK.referenceJob["job.toml"]}${lines.join("\n")}\n` };
}

export function withSteps(files: Files, steps: number): Files {
  return { ...files, "job.toml": String(files["job.toml"]).replace(/steps = \d+/, `steps = ${steps}`) };
}

/** A task of one's own that a nano model can learn: the label follows from the last word. */
export const PEOPLE_CSV = [
  "question,answer",
  ...NANO_WORDS.others
    .slice(0, 12)
    .flatMap((person) =>
      (NANO_WORDS.kinds[0] ?? []).map(
        (relation, index) => `Who is ${person}'s ${relation}?,${index % 2 ? "Ana" : "Ben"}`,
      ),
    ),
].join("\n");

/** SFT on a solver's calls, and then GRPO. */
export const STAGED_JOB: Files = {
  ...jobWithCode(
    "def solve(example, call):",
    `    person, *relations = example["prompt"][len("Who is "):-1].split("'s ")`,
    "    for relation in relations:",
    '        person = call("lookup", {"relation": relation, "person": person})',
    "    return person",
  ),
  "job.toml": `base_model = "nano-large"
[[stages]]
method = "sft"
steps = 12
learning_rate = 1e-3
groups_per_step = 2
[[stages]]
steps = 2
learning_rate = 1e-4
`,
};
