/** Importing PyTorch takes six seconds, and the tests start some forty programs that do. So it is imported once. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { childEnv, type Env, ensureRuntime } from "@trainwright/services";
import { KEPT_HEAP } from "../../../packages/services/src/supervisor/start-runtimes.ts";

/** Returns the settings under which the runtime's Python uses the fork server, which ends with this process. */
export async function startWarmPython(env: Env): Promise<string[]> {
  const [python, socket] = [await ensureRuntime(env), join(tmpdir(), `trainwright-python-${process.pid}`)];
  const server = spawn(python, [join(import.meta.dirname, "fork_server.py"), socket], {
    // Libraries read these as they load. The tests keep the cores busy, so a thread that spins would only be in the way.
    env: childEnv({ ...KEPT_HEAP, GOMP_SPINCOUNT: "0" }),
    stdio: ["pipe", "pipe", "inherit"],
    // Ctrl-C is for the tests, which still need it as they stop.
    detached: true,
  });
  await once(server.stdout, "data");
  for (const handle of [server, server.stdin as Socket, server.stdout as Socket]) handle.unref();
  return [`PYTHONPATH=${import.meta.dirname}`, `WARM_PYTHON=${python}`, `WARM_PYTHON_SOCKET=${socket}`];
}
