/** Draws items from reasoning-gym, which is installed on first use. */
import { fileURLToPath } from "node:url";
import { InputError, messageOf } from "@trainwright/core";
import type { Draw, Drawn } from "@trainwright/tasks";
import { keyedSettings, readEnv } from "./env.ts";
import { ensureVenv } from "./install/python.ts";
import { runProgram } from "./run-program.ts";

/** A suite's items are those of this version, so another needs a new version of the suite. */
export const REASONING_GYM = "reasoning-gym==0.1.25";
const SCRIPT = fileURLToPath(new URL("reasoning_gym_items.py", import.meta.url));
const TIMEOUT_MS = 300_000;

const scorerFile = (draw: Draw) => `import json, sys, unittest.mock

# One generator's package imports matplotlib, which wants a folder to write to.
for name in ("matplotlib", "matplotlib.animation", "matplotlib.collections", "matplotlib.pyplot", "mpl_toolkits.mplot3d"):
    sys.modules[name] = unittest.mock.MagicMock()
from reasoning_gym.factory import create_dataset

DRAW = json.loads(${JSON.stringify(JSON.stringify(draw))})
BATCHES = [create_dataset(DRAW["generator"], **DRAW["options"], **batch) for batch in DRAW["batches"]]

def make_example(rng):
    return {"prompt": "", "number": rng.index}

def reward(example, messages):
    place, batch = divmod(example["number"], len(BATCHES))
    return BATCHES[batch].score_answer(messages[-1]["content"].strip(), BATCHES[batch][place])
`;

function install(): Promise<string> {
  return ensureVenv(readEnv(), "reasoning-gym", [REASONING_GYM]).catch((error: unknown) => {
    throw new InputError(
      `reasoning-gym could not be installed. It needs PyPI and a C compiler. ${messageOf(error).slice(-1000)}`,
    );
  });
}

/** It needs a package that has no wheel, so it is not installed as a task's own packages are. */
export async function reasoningGymPackages(): Promise<string> {
  return (await runProgram([await install(), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"])).trim();
}

export async function drawFromReasoningGym(draw: Draw): Promise<Drawn> {
  const [settings, python] = [readEnv(), await install()];
  // Some generators walk a set of strings, whose order would otherwise change from run to run.
  const env = { ...keyedSettings(settings), PYTHONHASHSEED: "0" };
  const output = await runProgram([python, "-P", SCRIPT, JSON.stringify(draw)], { env, timeout: TIMEOUT_MS }).catch(
    (error: unknown) => {
      // The error's first line is the command, which holds the secret seeds.
      const said = messageOf(error).split("\n").slice(1).slice(-3).join(" ");
      throw new InputError(`${draw.generator} failed, or took over ${TIMEOUT_MS / 60_000} minutes. ${said}`);
    },
  );
  const result: Drawn | { error: string } = JSON.parse(output);
  if ("error" in result) throw new InputError(result.error);
  return { ...result, scorer: { code: scorerFile(draw), packages: [REASONING_GYM] } };
}
