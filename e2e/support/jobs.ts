import type { Files } from "@trainwright/core";
import { findTask } from "@trainwright/tasks";

export const TASK = findTask("multi-hop");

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
