/** What all the tests on the `app` fixture share: one Postgres server, and a folder that goes with it. */
import { migrate, withPg } from "@trainwright/db/migrate";
import { ensureRedis, MIGRATIONS, readEnv } from "@trainwright/services";
import type { TestProject } from "vitest/node";
import { startServices } from "./home.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgres: { url: string; template: string };
    redisProgram: string;
    folder: string;
  }
}

const TEMPLATE = "migrated";
/** No test's data outlives the run, so nothing need reach the disk. */
const THROWAWAY = ["fsync", "synchronous_commit", "full_page_writes"];

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { addresses, folder, stop } = await startServices(["data"]);
  const { databaseUrl } = addresses;
  await withPg(databaseUrl, async (client) => {
    for (const setting of THROWAWAY) await client.query(`ALTER SYSTEM SET ${setting} = off`);
    await client.query("SELECT pg_reload_conf()");
    await client.query(`CREATE DATABASE ${TEMPLATE}`);
  });
  await migrate(new URL(TEMPLATE, databaseUrl).href, MIGRATIONS);
  project.provide("postgres", { url: databaseUrl, template: TEMPLATE });
  project.provide("redisProgram", await ensureRedis(readEnv()));
  project.provide("folder", folder);
  return stop;
}
