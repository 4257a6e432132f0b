/** npm test [-- CHECK…]: installs what the checks need, then runs them all, or the ones named. */
import { spawn } from "node:child_process";
import { once } from "node:events";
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
  cli: async () => [[packageProgram("vitest"), "run", "--project", "cli"]],
  integration: async () => [[packageProgram("vitest"), "run", "--project", "integration"]],
  async browser(env) {
    await ensureChromium(env);
    return [[packageProgram("playwright"), "test", "--config", "e2e/browser"]];
  },
};

/** Each check's output is shown whole, once it ends, as two run at a time. */
async function runCheck(name: string, commands: Command[]) {
  const startedAt = performance.now();
  const output: Buffer[] = [];
  let passed = true;
  for (const [program, ...args] of commands) {
    const child = spawn(program, args, { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => output.push(chunk));
    const [code] = await once(child, "close");
    passed &&= code === 0;
  }
  console.log(`\n== ${name}\n${Buffer.concat(output)}`);
  return { name, passed, seconds: Math.round((performance.now() - startedAt) / 1000) };
}

await reportErrors(async () => {
  const names = process.argv.slice(2);
  const unknown = names.find((name) => !Object.hasOwn(CHECKS, name));
  if (unknown) throw new InputError(`There is no check "${unknown}". Choose from ${Object.keys(CHECKS).join(", ")}.`);

  const chosen: [string, Command[]][] = [];
  for (const [name, prepare] of Object.entries(CHECKS)) {
    if (names.length === 0 || names.includes(name)) chosen.push([name, await prepare(readEnv())]);
  }
  console.log(`Running ${chosen.map(([name]) => name).join(", ")}…`);
  async function lane(isIntegration: boolean) {
    const results = [];
    for (const check of chosen.filter(([name]) => (name === "integration") === isIntegration))
      results.push(await runCheck(...check));
    return results;
  }
  // The integration tests take as long as all the others, and often leave a core idle.
  const results = (await Promise.all([lane(false), lane(true)])).flat();

  for (const { name, passed, seconds } of results) console.log(`${passed ? "ok  " : "FAIL"}  ${name} (${seconds} s)`);
  if (results.some(({ passed }) => !passed)) process.exitCode = 1;
});
