/** A job as a verifiers environment that needs nothing of Trainwright, with prime-rl's TOML. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  checkJobConfig,
  ENVIRONMENT_ID,
  type Files,
  InputError,
  keepsLiveState,
  methodsOf,
  primeRlToml,
  suitsPrimeRl,
  toToml,
} from "@trainwright/core";
import { RUNTIME } from "@trainwright/services";
import type { TaskOutline } from "@trainwright/tasks";

const PACKAGE = "trainwright_job";
/** From the one that our prime-rl brings, to the current release. */
const VERIFIERS = "verifiers>=0.3,<0.5";
const SOURCES = ["__init__.py", "malformed_calls.py", "standalone.py"];

const readme = ({ name }: TaskOutline, maxTurns: number) => `# A training job for ${name}

\`${PACKAGE}/workspace/\` holds the job's own files. Here they run in verifiers' process, with no sandbox, so read them first.

\`\`\`sh
uv pip install -e .   # in the venv of prime-rl or verifiers
rl @ rl.toml          # trains, on two GPUs, with prime-rl at commit 559b447

# Only plays it, against any OpenAI-compatible endpoint. Before verifiers 0.4, the command is \`env eval\`.
vf-eval ${ENVIRONMENT_ID} -m MODEL -n 8 --client.base-url URL --client.api-key-var KEY_NAME \\
  --env.agent.runtime.type subprocess --env.agent.max-turns ${maxTurns} --no-push
\`\`\`
`;

export function verifiersExport(task: TaskOutline, files: Files, seed: number): Files {
  const config = checkJobConfig(files, task.limits);
  if (!config.ok) throw new InputError(config.errors.join("; "));
  if (keepsLiveState(files)) throw new InputError("A job with start() or respond() cannot be exported.");
  if (!suitsPrimeRl(files)) {
    throw new InputError(
      `Only a job of one grpo stage can be exported, and this one is ${methodsOf(files).join(", then ")}.`,
    );
  }
  const maxTurns = config.value.stages[0].max_turns;

  const source = (name: string) => readFileSync(join(RUNTIME, "environments", PACKAGE, name), "utf8");
  const job = { seed, systemPrompt: task.systemPrompt, tools: task.tools, maxTurns };
  const workspace = Object.entries({ ...files, ...task.files }).map(([path, text]) => [
    `${PACKAGE}/workspace/${path}`,
    text,
  ]);
  return {
    "README.md": readme(task, maxTurns),
    "pyproject.toml": toToml({
      project: {
        name: ENVIRONMENT_ID,
        version: "0.1.0",
        "requires-python": ">=3.11",
        dependencies: [VERIFIERS, ...(task.packages ?? [])],
      },
      "build-system": { requires: ["hatchling"], "build-backend": "hatchling.build" },
    }),
    "rl.toml": primeRlToml(config.value, {
      seed,
      thinking: task.thinking,
      maxContextTokens: task.limits.maxContextTokens,
    }),
    ...Object.fromEntries(SOURCES.map((name) => [`${PACKAGE}/${name}`, source(name)])),
    [`${PACKAGE}/job.json`]: JSON.stringify(job, null, 2),
    ...Object.fromEntries(workspace),
  };
}
