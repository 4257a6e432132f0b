import type { Env } from "../env.ts";
import { ensurePostgres, ensureRedis, ensureSandbox, sandboxPrograms } from "../install/programs.ts";
import { ensureRuntime, ensureTinker } from "../install/python.ts";
import { ensureWebBuild } from "../install/web.ts";
import { otherHolders } from "./holders.ts";
import type { Programs, ServiceName } from "./stack.ts";

export async function installFor(env: Env, services: ServiceName[]): Promise<Partial<Programs>> {
  const programs: Partial<Programs> = {};
  // First, so that a machine with no sandbox hears so before the large downloads.
  if (services.includes("worker")) {
    // A worker tests its sandbox as it starts, so a command that finds one running need not spend a second on that.
    const isTested = otherHolders(env).some((holder) => holder.services.includes("worker"));
    programs.sandbox = isTested ? await sandboxPrograms(env) : (await ensureSandbox(env)).programs;
  }
  if (services.includes("data") && !env.DATABASE_URL) programs.postgresFolder = await ensurePostgres(env);
  if (services.includes("data") && !env.REDIS_URL) programs.redis = await ensureRedis(env);
  if (services.includes("runtimes")) programs.python = await ensureRuntime(env);
  if (services.includes("runtimes") && env.TINKER_API_KEY) programs.tinkerPython = await ensureTinker(env);
  if (services.includes("web") && !env.TRAINWRIGHT_DEV) await ensureWebBuild(env);
  return programs;
}
