/** The three ways to start runner.py. On Linux it also puts itself under seccomp, in confine.py. */
import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { JobCrash } from "@trainwright/core";
import type { PythonFiles } from "./python-files.ts";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const RUNNER = join(HERE, "runner.py");
const FLAGS = ["-B", "-P", "-S", "-X", "utf8"];
const DEVICES = ["/dev/null", "/dev/urandom"];
// A fixed hash seed keeps the order of sets, and so a job's examples, the same after a restart.
const OPTIONS = { env: { PYTHONHASHSEED: "0" } as NodeJS.ProcessEnv, detached: true };
const MEMORY_POLL_MS = 200;

export interface Launch {
  workspace: string;
  runnerArgument: string;
  memoryMb: number;
}

export interface Sandbox {
  name: string;
  /** Starts runner.py, confined, with `workspace` as its only folder. */
  start(launch: Launch): ChildProcessWithoutNullStreams;
}

export interface SandboxPrograms {
  bwrap: string;
  python: string;
}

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
  return {
    name: "bubblewrap and seccomp",
    start({ workspace, runnerArgument }) {
      const inside = ["--ro-bind", workspace, "/workspace", "--remount-ro", "/", "--chdir", "/workspace"];
      return spawn(bwrap, [...fixed, ...inside, executable, ...FLAGS, "/runner.py", runnerArgument], OPTIONS);
    },
  };
}

/** It needs no user namespace, and so works in a container and on Ubuntu 24.04. */
export function landlock({ executable, folders, libraries }: PythonFiles): Sandbox {
  return {
    name: "Landlock and seccomp",
    start: ({ workspace: cwd, runnerArgument }) =>
      spawn(executable, [...FLAGS, RUNNER, runnerArgument, ...folders, ...libraries, ...DEVICES], { ...OPTIONS, cwd }),
  };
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
  return {
    name: "Seatbelt",
    start({ workspace, runnerArgument, memoryMb }) {
      const profile = `(version 1) (deny default) (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os"))
        (allow process-exec ${under(own)}) (allow file-read-metadata) (allow file-write-data (literal "/dev/null"))
        (allow file-read* (literal "/") ${under([...readable, workspace])}) ${hidden && `(deny file-read* ${hidden})`}`;
      const command = ["-p", profile, python.executable, ...FLAGS, RUNNER, runnerArgument];
      return withMemoryLimit(spawn("/usr/bin/sandbox-exec", command, { ...OPTIONS, cwd: workspace }), memoryMb);
    },
  };
}

export function withMemoryLimit(
  child: ChildProcessWithoutNullStreams,
  memoryMb: number,
): ChildProcessWithoutNullStreams {
  const timer = setInterval(() => {
    execFile("ps", ["-o", "rss=", "-p", String(child.pid)], (_, kilobytes) => {
      if (Number(kilobytes) > memoryMb * 1024)
        child.emit("error", new JobCrash(`The job went past its memory limit of ${memoryMb} MB.`));
    });
  }, MEMORY_POLL_MS);
  return child.on("close", () => clearInterval(timer));
}
