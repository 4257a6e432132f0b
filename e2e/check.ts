/** npm test [-- CHECK…]: installs what the checks need, then runs them all, or the ones named. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { InputError } from "@trainwright/core";
import { type Env, readEnv } from "../apps/cli/src/env.ts";
import { ensureRuntime, pipInstall } from "../apps/cli/src/install/python.ts";
import { packageProgram, ROOT, RUNTIME } from "../apps/cli/src/paths.ts";
import { reportErrors } from "../apps/cli/src/report-errors.ts";
import type { Command } from "../apps/cli/src/run-program.ts";
import { ensureChromium } from "./support/chromium.ts";

async function pythonTool(env: Env, ...args: string[]): Promise<Command> {
  const python = await ensureRuntime(env);
  await pipInstall(python, ["-r", join(RUNTIME, "requirements-dev.txt")], false);
  return [python, "-m", ...args];
}

/** Quickest first. */
const CHECKS: Record<string, (env: Env) => Promise<Command[]>> = {
  lint: async (env) => [
    [packageProgram("biome"), "ci", "--error-on-warnings"],
    await pythonTool(env, "ruff", "check"),
    await pythonTool(env, "ruff", "format", "--check"),
  ],
  types: async (env) => [
    [packageProgram("tsc")],
    [packageProgram("tsc"), "--project", "apps/web"],
    await pythonTool(env, "mypy"),
  ],
  unit: async () => [[packageProgram("vitest"), "run", "--project", "unit"]],
  runtime: async (env) => [await pythonTool(env, "pytest", "--quiet")],
  integration: async () => [[packageProgram("vitest"), "run", "--project", "integration"]],
  async browser(env) {
    await ensureChromium(env);
    return [[packageProgram("playwright"), "test", "--config", "e2e/browser"]];
  },
};

await reportErrors(async () => {
  const names = process.argv.slice(2);
  const unknown = names.find((name) => !Object.hasOwn(CHECKS, name));
  if (unknown) throw new InputError(`There is no check "${unknown}". Choose from ${Object.keys(CHECKS).join(", ")}.`);

  const results: { name: string; passed: boolean; seconds: number }[] = [];
  for (const [name, commands] of Object.entries(CHECKS).filter(([each]) => !names.length || names.includes(each))) {
    console.log(`\n== ${name}`);
    const startedAt = performance.now();
    const statuses = (await commands(readEnv())).map(
      ([program, ...args]) => spawnSync(program, args, { cwd: ROOT, stdio: "inherit" }).status,
    );
    const seconds = Math.round((performance.now() - startedAt) / 1000);
    results.push({ name, passed: statuses.every((status) => status === 0), seconds });
  }

  console.log();
  for (const { name, passed, seconds } of results) console.log(`${passed ? "ok  " : "FAIL"}  ${name} (${seconds} s)`);
  if (results.some(({ passed }) => !passed)) process.exitCode = 1;
});
