/** A stand-in for a remote machine: its own processes, user and home, with a real sshd on a loopback port. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { ensureRuntime, freePort, fromCondaForge, onPath, ROOT, readEnv, sandboxPrograms } from "@trainwright/services";

const env = readEnv();
export const ensureSshd = async () =>
  onPath(env, "sshd", ["/usr/sbin"])[0] ?? fromCondaForge(env, "sshd", "openssh=10");
export const runtimePython = () => ensureRuntime(env);

export interface Machine {
  port: number;
  home: string;
  /** What its command has printed. */
  log: string[];
  /** Like a power cut. */
  kill(): Promise<void>;
}

/** Runs a container's command. Its `sshd` listens on the machine's port in place of 22, and `sudo` does nothing. */
export async function startMachine(
  command: string,
  variables: Record<string, string>,
  atPort?: number,
): Promise<Machine> {
  const [sshd, programs] = [await ensureSshd(), await sandboxPrograms(env)];
  const port = atPort ?? (await freePort());
  // Not under a longer TMPDIR, as a socket's path must be short.
  const home = mkdtempSync("/tmp/tw-");
  const bin = join(home, "bin");
  mkdirSync(bin);
  const scripts = { sshd: `exec ${sshd} -p ${port} -o ListenAddress=127.0.0.1 "$@"`, sudo: 'exec "$@"' };
  for (const [name, line] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  writeFileSync(join(home, "passwd"), `pod:*:1000:1000::${home}:/bin/sh\n`);

  const isolation = ["--unshare-user", "--uid", "1000", "--unshare-pid", "--die-with-parent"];
  const mounts = [
    "--dev-bind",
    "/",
    "/",
    "--proc",
    "/proc",
    "--tmpfs",
    "/run",
    "--bind",
    join(home, "passwd"),
    "/etc/passwd",
  ];
  const PATH = [bin, dirname(programs.python), dirname(sshd), env.PATH].join(":");
  const child = spawn(programs.bwrap, [...isolation, ...mounts, "sh", "-c", command], {
    env: { ...variables, PATH, TMPDIR: home } as unknown as NodeJS.ProcessEnv,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const log: string[] = [];
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", (line) => log.push(line));
  const exited = once(child, "exit");
  async function kill(): Promise<void> {
    child.kill("SIGKILL");
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
  return { port, home, log, kill };
}

/** A machine that only runs sshd, and lets this key in. */
export function startSshHost(publicKey: string, port?: number): Promise<Machine> {
  const TRAINWRIGHT_START = readFileSync(join(ROOT, "packages/compute/src/providers/runpod/pod_start.py"), "utf8");
  const variables = { TRAINWRIGHT_START, PUBLIC_KEY: publicKey, TRAINWRIGHT_WATCHDOG_SECONDS: "1e9" };
  return startMachine('exec python3 -c "$TRAINWRIGHT_START"', variables, port);
}
