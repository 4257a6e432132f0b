/** Runs a user's taskset under verifiers, in a venv of its own. It is their code, and has no sandbox. */
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, messageOf } from "@trainwright/core";
import type { ListedTaskset, PlayTaskset, Taskset } from "@trainwright/tasks";
import { keyedSettings, readEnv } from "./env.ts";
import { Installation } from "./install/cache.ts";
import { ensureVenv } from "./install/python.ts";
import { type ProgramOptions, runProgram, SetupError } from "./run-program.ts";

/** Its harness needs uv, and would otherwise install that in the user's home. */
const REQUIREMENTS = ["verifiers==0.4.0", "uv"];
const SCRIPT = fileURLToPath(new URL("verifiers_taskset.py", import.meta.url));
const MAX_WHEEL_BYTES = 20e6;
const TIMEOUT_MS = 3_600_000;

async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "trainwright-taskset-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** From anything that pip can install. */
export function buildWheel(spec: string): Promise<Taskset["wheel"]> {
  return inFolder(async (folder) => {
    const env = readEnv();
    const python = await ensureVenv(env, "pip", ["pip"]);
    await runProgram([python, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", folder, spec], {
      env: keyedSettings(env),
    });
    const [name = ""] = await readdir(folder);
    const bytes = await readFile(join(folder, name));
    if (bytes.length > MAX_WHEEL_BYTES)
      throw new InputError(`The package is over ${MAX_WHEEL_BYTES / 1e6} MB, and a task keeps a copy.`);
    return { name, base64: bytes.toString("base64") };
  });
}

export async function tasksetPython({ name, base64 }: Taskset["wheel"]): Promise<string> {
  const env = readEnv();
  const folder = await new Installation(env, "wheel", [name, base64]).ensure(async (fresh) => {
    await mkdir(fresh);
    await writeFile(join(fresh, name), base64, "base64");
  });
  return ensureVenv(env, "taskset", [...REQUIREMENTS, join(folder, name)]);
}

function ask<Result>({ id, options, wheel }: Taskset, request: object, more: ProgramOptions = {}): Promise<Result> {
  return inFolder(async (folder) => {
    const [settings, python] = [readEnv(), await tasksetPython(wheel)];
    const [asked, answered] = [join(folder, "request.json"), join(folder, "result.json")];
    await writeFile(asked, JSON.stringify({ id, options, ...request }));
    const env = { ...keyedSettings(settings), PRIME_API_KEY: "", PATH: `${dirname(python)}:${settings.PATH}` };
    await runProgram([python, "-P", SCRIPT, asked, answered], { env, cwd: folder, timeout: TIMEOUT_MS, ...more }).catch(
      (error: unknown) => {
        throw error instanceof SetupError
          ? new InputError(`verifiers failed on ${id}. ${messageOf(error).split("\n").at(-1)}`)
          : error;
      },
    );
    return JSON.parse(await readFile(answered, "utf8"));
  });
}

export const listTaskset = (taskset: Taskset): Promise<ListedTaskset> => ask(taskset, {});

export const playTaskset: PlayTaskset = (taskset, { items, maxTurns, endpoint: { url, key, signal }, onPlayed }) =>
  ask(
    taskset,
    { items, maxTurns, url, key },
    {
      signal,
      onOutput(text) {
        for (const _ of text.matchAll(/^played$/gm)) onPlayed?.();
      },
    },
  );
