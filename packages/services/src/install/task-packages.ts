/** The packages that a task's sandboxes can import. */
import { InputError } from "@trainwright/core";
import { type Env, keyedSettings } from "../env.ts";
import { REASONING_GYM, reasoningGymPackages } from "../reasoning-gym.ts";
import { SetupError } from "../run-program.ts";
import { Installation } from "./cache.ts";
import { ensureVenv } from "./python.ts";
import { installStep } from "./step.ts";

/** Wheels are only unpacked, where building a package would run its code outside the sandbox. */
export async function installTaskPackages(env: Env, python: string, requirements: readonly string[]): Promise<string> {
  if (requirements.join() === REASONING_GYM) return reasoningGymPackages();
  const pip = [
    await ensureVenv(env, "pip", ["pip"], python),
    "-m",
    "pip",
    "install",
    "--disable-pip-version-check",
  ] as const;
  const install = (folder: string) =>
    installStep(env, "Installing a task's packages", (step) =>
      step.run([...pip, "--only-binary=:all:", "--target", folder, "--", ...requirements], { env: keyedSettings(env) }),
    );
  return new Installation(env, "task-packages", [python, ...requirements]).ensure(install).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    const said = error.message.split("\n").filter((line) => line.startsWith("ERROR:"));
    throw new InputError(
      `The task's packages could not be installed. Each needs a wheel for this machine. ${said.join(" ").slice(-1000)}`,
    );
  });
}
