/** Postgres, Redis, bubblewrap and llama.cpp: the machine's own where it has them, else conda-forge's. */
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { openSandbox, type Sandbox, type SandboxPrograms } from "@trainwright/harness";
import type { Env } from "../env.ts";
import { checkPlatform, findPython } from "../machine.mjs";
import { runProgram } from "../run-program.ts";
import { postgresDataFolder } from "../supervisor/home.ts";
import { Installation } from "./cache.ts";
import { ensureVenv } from "./python.ts";
import { installStep } from "./step.ts";
import { installTaskPackages } from "./task-packages.ts";

const RATTLER = "py-rattler==0.30.0";
const CONDA_INSTALL = fileURLToPath(new URL("conda_install.py", import.meta.url));
const DEBIAN_POSTGRES = "/usr/lib/postgresql";

export function onPath(env: Env, name: string, otherFolders: string[] = []): string[] {
  const folders = [...env.PATH.split(delimiter).filter(Boolean), ...otherFolders];
  return folders.map((folder) => join(folder, name)).filter((path) => existsSync(path));
}

async function firstThatFits(paths: string[], fits: (major: number, minor: number) => boolean) {
  for (const path of paths) {
    const version = (await runProgram([path, "--version"]).catch(() => "")).match(/(\d+)\.(\d+)/);
    if (version && fits(Number(version[1]), Number(version[2]))) return path;
  }
  return undefined;
}

export async function fromCondaForge(env: Env, program: string, spec: string): Promise<string> {
  const prefix = await new Installation(env, program, [spec]).ensure(async (folder) => {
    const installer = await ensureVenv(env, "rattler", [RATTLER]);
    const downloads = join(env.TRAINWRIGHT_CACHE, "conda");
    await installStep(env, `Installing ${program} from conda-forge`, (step) =>
      step.run([installer, CONDA_INSTALL, folder, downloads, spec]),
    );
  });
  return join(prefix, "bin", program);
}

/** The folder that holds `postgres` and `initdb`. Existing data opens only with the major version that made it. */
export async function ensurePostgres(env: Env): Promise<string> {
  const versionFile = join(postgresDataFolder(env), "PG_VERSION");
  const needed = existsSync(versionFile) ? Number(readFileSync(versionFile, "utf8")) : null;
  const debian = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).reverse() : [];
  const candidates = onPath(
    env,
    "postgres",
    debian.map((major) => join(DEBIAN_POSTGRES, major, "bin")),
  )
    .map((path) => realpathSync(path))
    .filter((path) => existsSync(join(dirname(path), "initdb")));
  const own = await firstThatFits(candidates, (major) => (needed ? major === needed : major >= 14));
  return dirname(own ?? (await fromCondaForge(env, "postgres", `postgresql=${needed ?? 18}`)));
}

export async function ensureRedis(env: Env): Promise<string> {
  const own = await firstThatFits(
    onPath(env, "redis-server"),
    (major, minor) => major > 6 || (major === 6 && minor >= 2),
  );
  return own ?? fromCondaForge(env, "redis-server", "redis-server=8");
}

export async function sandboxPrograms(env: Env): Promise<SandboxPrograms> {
  checkPlatform();
  const install = () => (process.platform === "linux" ? fromCondaForge(env, "bwrap", "bubblewrap=0.11") : "bwrap");
  const bwrap = onPath(env, "bwrap")[0] ?? (await install());
  return { bwrap, python: findPython().path };
}

export async function ensureSandbox(env: Env): Promise<{ programs: SandboxPrograms; sandbox: Sandbox }> {
  const programs = await sandboxPrograms(env);
  return { programs, sandbox: await sandboxWithPackages(env, programs) };
}

export async function sandboxWithPackages(env: Env, programs: SandboxPrograms): Promise<Sandbox> {
  return {
    ...(await openSandbox(programs)),
    install: (requirements) => installTaskPackages(env, programs.python, requirements),
  };
}

export async function ensureLlamaServer(env: Env): Promise<string> {
  const spec = process.platform === "linux" ? "llama.cpp * cpu*" : "llama.cpp";
  return onPath(env, "llama-server")[0] ?? fromCondaForge(env, "llama-server", spec);
}
