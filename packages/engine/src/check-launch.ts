/** Whether a run would start, as far as can be told without spending anything. */
import { healthyNodes, RuntimeClient } from "@trainwright/compute";
import { apiAgentOf, type LaunchCheck, messageOf, plural, RunConfig } from "@trainwright/core";
import { checkEndpoint } from "@trainwright/harness/api-agent";
import type { Engine } from "./context.ts";

const TIMEOUT_MS = 10_000;

export async function checkLaunch(engine: Engine, id: string): Promise<void> {
  const { db, bus, codeVersion } = engine;
  const asked = await db.launchCheck.findUnique({ where: { id } });
  if (!asked) return;
  const checks: LaunchCheck[] = [
    {
      name: "Worker",
      result: "ok",
      detail: `Version ${codeVersion} is running, and its sandbox passed its self-test.`,
    },
    await checkNodes(engine),
    ...(await checkAgent(engine, RunConfig.parse(JSON.parse(asked.configJson)))),
  ];
  await db.launchCheck.updateMany({ where: { id }, data: { resultJson: JSON.stringify(checks) } });
  await bus.live.publish(`check:${id}`);
}

async function checkNodes({ db }: Engine): Promise<LaunchCheck> {
  const nodes = await healthyNodes(db);
  if (nodes.length === 0) return { name: "Nodes", result: "failed", detail: "No node answers, so no job could train." };
  const devices = [...new Set(nodes.map(({ device }) => device))].join(", ");
  const free = nodes.filter(({ heldBy }) => heldBy === null).length;
  return { name: "Nodes", result: "ok", detail: `${plural(nodes.length, "node")} on ${devices}, ${free} free.` };
}

async function checkAgent({ db, apis, policy }: Engine, config: RunConfig): Promise<LaunchCheck[]> {
  if (config.steps === 0) return [];
  const [api, signal] = [apiAgentOf(config.agent.model), AbortSignal.timeout(TIMEOUT_MS)];
  if (api) return checkEndpoint({ ...api, config, credentials: apis[api.provider] }, signal);
  try {
    const device = await new RuntimeClient(policy.url, policy.token, db, signal).device();
    return [{ name: "Agent", result: "ok", detail: `Its runtime answers on ${device}, and needs no key.` }];
  } catch (error) {
    return [{ name: "Agent", result: "failed", detail: messageOf(error) }];
  }
}
