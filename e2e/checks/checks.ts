/** What `npm test` can run. */
import { join } from "node:path";
import type { Command } from "@trainwright/services";
import {
  ensureRuntime,
  ensureWebBuild,
  installStep,
  packageProgram,
  pipInstall,
  RUNTIME,
  readEnv,
} from "@trainwright/services";
import { ensureSshd } from "../support/machine.ts";
import { ensureSlurm } from "../support/slurm.ts";
import { startWarmPython } from "../support/warm-python/start.ts";

export interface Check {
  /** Matches the paths of its tests. */
  holds?: RegExp;
  /** Installs what it needs, and gives its commands. `only` is a path and options for its test runner. */
  prepare(only: string[]): Promise<Command[]>;
}

const env = readEnv();
let warmPython: Promise<string[]> | undefined;
let devPython: Promise<string> | undefined;

async function pythonTool(...args: string[]): Promise<Command> {
  devPython ??= ensureRuntime(env).then(async (python) => {
    const requirements = ["-r", join(RUNTIME, "requirements-dev.txt")];
    await installStep(env, "Installing pytest, mypy and ruff", (step) => pipInstall(step, python, requirements));
    return python;
  });
  return [await devPython, "-m", ...args];
}

function endToEnd(holds: RegExp, command: Command, ...needs: (() => Promise<unknown>)[]): Check {
  async function prepare(only: string[]): Promise<Command[]> {
    warmPython ??= startWarmPython(env);
    const [settings] = await Promise.all([warmPython, ...needs.map((need) => need())]);
    return [["env", ...settings, ...command, ...only]];
  }
  return { holds, prepare };
}

const vitest = (...args: string[]): Command => [packageProgram("vitest"), "run", "--project", ...args];
const playwright: Command = [packageProgram("playwright"), "test", "--config=e2e/browser"];
const webBuild = () => ensureWebBuild(env);
// Playwright takes a second to load, which a test of another kind should not wait for.
const chromium = async () => (await import("../support/chromium.ts")).ensureChromium(env);

/** Longest first, so that those which run side by side end together. */
export const CHECKS: Record<string, Check> = {
  integration: endToEnd(/^e2e\/integration/, vitest("integration"), ensureSshd),
  browser: endToEnd(/^e2e\/browser/, playwright, webBuild, chromium),
  cli: endToEnd(/^e2e\/cli/, vitest("cli"), webBuild),
  runtime: {
    holds: /^apps\/runtime\/tests/,
    prepare: async (only) => [await pythonTool("pytest", "--quiet", ...only)],
  },
  types: {
    prepare: async () => [
      [packageProgram("tsc")],
      [packageProgram("tsc"), "--project", "apps/web"],
      await pythonTool("mypy"),
    ],
  },
  unit: { holds: /^(apps|packages)\//, prepare: async (only) => [vitest("unit", ...only)] },
  lint: {
    prepare: async () => [
      [packageProgram("biome"), "ci", "--error-on-warnings", "--colors=off"],
      await pythonTool("ruff", "check"),
      await pythonTool("ruff", "format", "--check"),
    ],
  },
};

function optIn(name: string, ...needs: (() => Promise<unknown>)[]): [string, Check] {
  return [name, endToEnd(RegExp(`^e2e/opt-in/${name}`), vitest("opt-in", name), ...needs)];
}

/** These need a download or an outside program, so they run only when they are named. */
export const OPT_IN: Record<string, Check> = Object.fromEntries([
  optIn("slurm", ensureSshd, ensureSlurm),
  optIn("prime-rl"),
  optIn("runpod-spec", ensureSshd),
  optIn("reasoning-gym"),
  optIn("research"),
  optIn("skyrl"),
  optIn("tasksets"),
  optIn("verifiers"),
]);
