import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join, normalize } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { z } from "zod";
import { seccompFilter } from "./seccomp.ts";

const run = promisify(execFile);
const RUNNER = fileURLToPath(new URL("runner.py", import.meta.url));
const SECCOMP_FD = 3;

/** Starts runner.py, confined, with `workspace` as its only folder. */
export type Sandbox = (workspace: string, runnerArgument: string) => ChildProcessWithoutNullStreams;

export interface SandboxPrograms {
  bwrap: string;
  python: string;
}

export async function bubblewrap({ bwrap, python }: SandboxPrograms): Promise<Sandbox> {
  const filter = seccompFilter();
  if (!filter) throw new Error(`there is no system-call filter for ${process.arch} processors`);
  const { executable, mounts } = await pythonFiles(python);

  return (workspace, runnerArgument) => {
    const args = [
      ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
      ["--uid", "65534", "--gid", "65534", "--hostname", "sandbox", "--seccomp", String(SECCOMP_FD)],
      mounts,
      ["--dev-bind", "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom", "/dev/urandom"],
      ["--ro-bind", RUNNER, "/runner.py", "--ro-bind", workspace, "/workspace"],
      ["--remount-ro", "/", "--chdir", "/workspace"],
      [executable, "-B", "-P", "-S", "-X", "utf8", "/runner.py", runnerArgument],
    ].flat();
    // A fixed hash seed keeps the order of sets, and so a job's examples, the same after a restart.
    const env = { PYTHONHASHSEED: "0" };
    const child = spawn(bwrap, args, { env, stdio: ["pipe", "pipe", "pipe", "pipe"], detached: true });
    // If bubblewrap fails early, its exit says why.
    (child.stdio[SECCOMP_FD] as Writable).on("error", () => {}).end(filter);
    return child;
  };
}

const DESCRIBE_PYTHON = `
import glob, json, os, sys, sysconfig
extensions = next(path for path in sys.path if path.endswith("lib-dynload"))
print(json.dumps({
    "executable": os.path.realpath(sys._base_executable),
    "folders": [os.path.dirname(os.__file__), extensions],
    "extensions": glob.glob(extensions + "/*.so"),
}))`;
const PythonLayout = z.object({
  executable: z.string(),
  folders: z.array(z.string()),
  extensions: z.array(z.string()),
});

/** The interpreter, its standard library and the shared libraries that those load: nothing else of the machine. */
async function pythonFiles(python: string): Promise<{ executable: string; mounts: string[] }> {
  const describe = async (program: string) =>
    PythonLayout.parse(JSON.parse((await run(program, ["-I", "-S", "-c", DESCRIBE_PYTHON])).stdout));
  // Asked twice: through a venv or a link, Python reports other folders than it does when run directly.
  const { executable, folders, extensions } = await describe((await describe(python)).executable);

  // ldd fails if any one file is static, but still lists the rest.
  const listing = await run("ldd", [executable, ...extensions]).catch((error: { stdout?: string }) => error);
  const found = (listing.stdout ?? "").matchAll(/^\s+(?:\S+ => )?(\/.*) \(0x/gm);
  const libraries = new Set([...found].map(([, path = ""]) => normalize(path)));
  const installed = folders.flatMap((folder) => ["site-packages", "dist-packages"].map((name) => join(folder, name)));

  const mounts = [
    ...[executable, ...folders, ...libraries, "/etc/ld.so.cache"].map((path) => ["--ro-bind-try", path, path]),
    ...installed.filter((path) => existsSync(path)).map((path) => ["--tmpfs", path, "--remount-ro", path]),
  ];
  return { executable, mounts: mounts.flat() };
}
