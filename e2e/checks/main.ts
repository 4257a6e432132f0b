/** npm test [-- CHECK… | FILE [OPTION…]]: installs what is needed, then runs all the checks, those named, or one file. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { relative, resolve } from "node:path";
import { createInterface } from "node:readline";
import { InputError } from "@trainwright/core";
import { type Command, ROOT } from "@trainwright/services";
import { reportErrors } from "../../apps/cli/src/report-errors.ts";
import { CHECKS, OPT_IN } from "./checks.ts";

/** With more, each app would live longer, and spend more in all on its sweeps. */
const LANES = 2;
const ALL = Object.entries({ ...CHECKS, ...OPT_IN });

/** Checks run side by side, so each line is shown under its check's name. A failed one's are shown again, last of all. */
async function runCheck(name: string, commands: Command[]) {
  const startedAt = performance.now();
  const lines: string[] = [];
  let passed = true;
  for (const [program, ...args] of commands) {
    const child = spawn(program, args, { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"] });
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        if (line.trim()) console.log(`[${name}] ${line}`);
      });
    }
    const [code] = await once(child, "close");
    passed &&= code === 0;
  }
  const verdict = `${passed ? "ok  " : "FAIL"}  ${name} (${Math.round((performance.now() - startedAt) / 1000)} s)`;
  console.log(verdict);
  return { passed, verdict, text: `\n== ${name} failed\n${lines.join("\n")}` };
}

async function runChecks(names: string[]): Promise<boolean> {
  const unknown = names.find((name) => !ALL.some(([known]) => known === name));
  if (unknown) {
    const known = ALL.map(([name]) => name).join(", ");
    throw new InputError(`"${unknown}" is neither a check (${known}) nor the path of a test file.`);
  }
  const chosen = ALL.filter(([name]) => names.includes(name));
  const waiting = await Promise.all(chosen.map(async ([name, check]) => [name, await check.prepare([])] as const));
  console.log(`Running ${chosen.map(([name]) => name).join(", ")}…`);
  async function lane() {
    const results = [];
    for (let check = waiting.shift(); check; check = waiting.shift()) results.push(await runCheck(...check));
    return results;
  }
  const results = (await Promise.all(Array.from({ length: LANES }, lane))).flat();

  for (const { passed, text } of results) if (!passed) console.log(text);
  console.log(`\n${results.map(({ verdict }) => verdict).join("\n")}`);
  return results.every(({ passed }) => passed);
}

/** Its runner has the terminal, so that options such as --ui and --pdb work. */
async function runAlone([program, ...args]: Command): Promise<boolean> {
  const [code] = await once(spawn(program, args, { cwd: ROOT, stdio: "inherit" }), "close");
  return code === 0;
}

async function run([first, ...rest]: string[]): Promise<boolean> {
  if (!first) return runChecks(Object.keys(CHECKS));
  // npm has moved to the repository's root, and says where it was called.
  const path = relative(ROOT, resolve(process.env.INIT_CWD ?? ROOT, first));
  const [, check] = ALL.find(([, { holds }]) => /[./]/.test(first) && holds?.test(path)) ?? [];
  const [command] = (await check?.prepare([path, ...rest])) ?? [];
  return command ? runAlone(command) : runChecks([first, ...rest]);
}

await reportErrors(async () => {
  if (!(await run(process.argv.slice(2)))) process.exitCode = 1;
});
