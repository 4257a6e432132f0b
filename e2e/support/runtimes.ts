/** The runtimes that a test's workers use: stand-ins, or the real one. */
import { inject, onTestFinished } from "vitest";
import { startStandIn } from "./stand-in/server.ts";

export interface Runtimes {
  hasRealNodes: boolean;
  policyUrl: string;
  nodeUrls: [string, ...string[]];
}

const { urls, token } = inject("realRuntimes");
export const RUNTIME_TOKEN = token;

export async function standInRuntimes(): Promise<Runtimes> {
  async function start(): Promise<string> {
    const { url, close } = await startStandIn(token);
    onTestFinished(close);
    return url;
  }
  return { hasRealNodes: false, policyUrl: await start(), nodeUrls: [await start(), await start()] };
}

/** A node trains one job at a time, so each of Vitest's processes has its own. It serves the agent too. */
export function realRuntimes(): Runtimes {
  const url = String(urls[Number(process.env.VITEST_POOL_ID) - 1]);
  return { hasRealNodes: true, policyUrl: url, nodeUrls: [url] };
}

export async function realAgentRuntimes(): Promise<Runtimes> {
  return { ...(await standInRuntimes()), policyUrl: realRuntimes().policyUrl };
}
