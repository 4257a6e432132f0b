/** The three ways to start runner.py. On Linux it also puts itself under seccomp, in confine.py. */
import { spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { PythonFiles } from "./python-files.ts";
import { SandboxedProcess } from "./sandboxed-process.ts";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const RUNNER = join(HERE, "runner.py");
const FLAGS = ["-B", "-P", "-S", "-X", "utf8"];
const DEVICES = ["/dev/null", "/dev/urandom"];
// A fixed hash seed keeps the order of sets, and so a job's examples, the same after a restart.
const OPTIONS = { env: { PYTHONHASHSEED: "0" } as NodeJS.ProcessEnv, detached: true };

export interface Sandbox {
  name: string;
  /** Starts runner.py, confined, with an empty workspace and any folder of packages as its only ones. */
  start(packages?: string): SandboxedProcess;
  /** Returns a folder that has these packages. */
  install?(requirements: readonly string[]): Promise<string>;
}

export interface SandboxPrograms {
  bwrap: string;
  python: string;
}

/** Runs `work` with a runner that can import these packages. */
export async function withRunner<T>(
  sandbox: Sandbox,
  packages: readonly string[] = [],
  work: (runner: SandboxedProcess) => Promise<T>,
): Promise<T> {
  const runner = sandbox.start(packages.length > 0 ? await sandbox.install?.(packages) : undefined);
  try {
    return await work(runner);
  } finally {
    await runner.close();
  }
}

const forPackages = (python: PythonFiles, folder?: string) => (folder ? [folder, ...python.wheelLibraries] : []);

const installedIn = ({ folders }: PythonFiles) =>
  folders
    .flatMap((folder) => ["site-packages", "dist-packages"].map((name) => join(folder, name)))
    .filter((path) => existsSync(path));

export function bubblewrap(bwrap: string, python: PythonFiles): Sandbox {
  const { executable, folders, libraries } = python;
  const fixed = [
    ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ["--uid", "65534", "--gid", "65534", "--hostname", "sandbox"],
    ...[executable, ...folders, ...libraries].map((path) => ["--ro-bind-try", path, path]),
    ...installedIn(python).map((path) => ["--tmpfs", path, "--remount-ro", path]),
    ...DEVICES.map((path) => ["--dev-bind", path, path]),
    ...["runner.py", "confine.py"].map((name) => ["--ro-bind", join(HERE, name), `/${name}`]),
  ].flat();
  const spawnWith = (packages?: string) => (workspace: string) => {
    const more = forPackages(python, packages).flatMap((path) => ["--ro-bind-try", path, path]);
    const inside = ["--ro-bind", workspace, "/workspace", "--remount-ro", "/", "--chdir", "/workspace"];
    return spawn(bwrap, [...fixed, ...more, ...inside, executable, ...FLAGS, "/runner.py"], OPTIONS);
  };
  return { name: "bubblewrap and seccomp", start: (packages) => new SandboxedProcess(spawnWith(packages), packages) };
}

/** It needs no user namespace, and so works in a container and on Ubuntu 24.04. */
export function landlock(python: PythonFiles): Sandbox {
  const { executable, folders, libraries } = python;
  const spawnWith = (packages?: string) => (cwd: string) =>
    spawn(executable, [...FLAGS, RUNNER, ...folders, ...libraries, ...DEVICES, ...forPackages(python, packages)], {
      ...OPTIONS,
      cwd,
    });
  return { name: "Landlock and seccomp", start: (packages) => new SandboxedProcess(spawnWith(packages), packages) };
}

export function seatbelt(python: PythonFiles): Sandbox {
  const under = (paths: string[]) =>
    paths
      .filter((path) => existsSync(path))
      .map((path) => `(subpath ${JSON.stringify(realpathSync(path))})`)
      .join(" ");
  // A framework build's executable starts another, which lies under its prefix.
  const own = [python.prefix.includes(".framework") ? python.prefix : python.executable];
  const system = ["/usr/lib", "/System/Library", "/System/Volumes/Preboot/Cryptexes", join(python.prefix, "lib")];
  const readable = [
    ...own,
    ...python.folders,
    ...python.libraries.filter((path) => path.endsWith(".dylib")).map(dirname),
    ...system,
    ...DEVICES,
    RUNNER,
  ];
  const hidden = under(installedIn(python));
  const spawnWith = (packages?: string) => (cwd: string) => {
    const profile = `(version 1) (deny default) (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os"))
      (allow process-exec ${under(own)}) (allow file-read-metadata) (allow file-write-data (literal "/dev/null"))
      (allow file-read* (literal "/") ${under([...readable, cwd, ...forPackages(python, packages)])}) ${hidden && `(deny file-read* ${hidden})`}`;
    return spawn("/usr/bin/sandbox-exec", ["-p", profile, python.executable, ...FLAGS, RUNNER], { ...OPTIONS, cwd });
  };
  return { name: "Seatbelt", start: (packages) => new SandboxedProcess(spawnWith(packages), packages, true) };
}
