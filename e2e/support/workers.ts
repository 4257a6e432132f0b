import { Daemon, findPython, freePort, logFile, ROOT, readEnv, typescriptCommand } from "@trainwright/services";
import { temporaryHome } from "./home.ts";

/** A worker as the compose file starts one: a plain process with its settings, and a folder that no other shares. */
export async function startWorkerProcess(settings: Record<string, string>) {
  const [home, port] = [await temporaryHome(), await freePort()];
  const log = logFile(readEnv(home.env), "worker");
  const own = { HOME: home.folder, TMPDIR: home.folder, HEALTH_PORT: String(port), SANDBOX_PYTHON: findPython().path };
  const daemon = new Daemon({
    name: "worker",
    command: typescriptCommand("apps/worker/src/main.ts"),
    cwd: ROOT,
    env: { ...home.env, ...own, ...settings },
    log,
    ping: () => fetch(`http://127.0.0.1:${port}`).then(({ ok }) => ok || Promise.reject()),
  });
  await daemon.start();
  return { log, stop: () => daemon.stop().finally(home.remove) };
}
