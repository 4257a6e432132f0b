/** The runtimes that a test's workers use: stand-ins, or the real one. */
import { join } from "node:path";
import { Daemon, ensureRuntime, freePort, HOST, newSecret, pingHttp, RUNTIME, readEnv } from "@trainwright/services";
import { inject, onTestFinished } from "vitest";
import { KEPT_HEAP } from "../../packages/services/src/supervisor/start-runtimes.ts";
import { startStandIn } from "./stand-in/server.ts";

export interface Runtimes {
  hasRealNodes: boolean;
  policyUrl: string;
  nodeUrls: [string, ...string[]];
}

export const RUNTIME_TOKEN = newSecret();

export async function standInRuntimes(): Promise<Runtimes> {
  async function start(): Promise<string> {
    const { url, close } = await startStandIn(RUNTIME_TOKEN);
    onTestFinished(close);
    return url;
  }
  return { hasRealNodes: false, policyUrl: await start(), nodeUrls: [await start(), await start()] };
}

/** It ends with this process. */
async function startRealRuntime(): Promise<string> {
  const [python, port] = [await ensureRuntime(readEnv()), await freePort()];
  const [url, cache] = [`http://${HOST}:${port}`, join(inject("folder"), `runtime-${port}`)];
  await new Daemon({
    name: "runtime",
    command: [python, "-m", "trainwright_runtime", "--device=cpu", `--port=${port}`, `--cache=${cache}`],
    cwd: RUNTIME,
    env: { ...KEPT_HEAP, RUNTIME_TOKEN, TOKENIZERS_PARALLELISM: "false" },
    log: `${cache}.log`,
    ping: () => pingHttp(`${url}/health`, { authorization: `Bearer ${RUNTIME_TOKEN}` }),
  }).start();
  return url;
}

let realUrl: Promise<string> | undefined;

/** A node trains one job at a time, so each of Vitest's processes has its own. It serves the agent too. */
export async function realRuntimes(): Promise<Runtimes> {
  realUrl ??= startRealRuntime();
  return { hasRealNodes: true, policyUrl: await realUrl, nodeUrls: [await realUrl] };
}

export async function realAgentRuntimes(): Promise<Runtimes> {
  return { ...(await standInRuntimes()), policyUrl: (await realRuntimes()).policyUrl };
}
