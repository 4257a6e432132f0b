/** A database and a Redis server that are one test's own, and go when it ends. */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { withPg } from "@trainwright/db/migrate";
import { pingRedis } from "@trainwright/queue";
import { Daemon, freePort, HOST, newSecret } from "@trainwright/services";
import { inject, onTestFinished } from "vitest";
import { temporaryFolder } from "./program.ts";

const postgres = inject("postgres");

async function newDatabase(template: string): Promise<string> {
  const name = `test_${randomUUID().slice(0, 8)}`;
  const run = (sql: string) => withPg(postgres.url, async (client) => void (await client.query(sql)));
  await run(`CREATE DATABASE ${name} TEMPLATE ${template}`);
  onTestFinished(() => run(`DROP DATABASE ${name} WITH (FORCE)`));
  return new URL(name, postgres.url).href;
}

export const emptyDatabase = (): Promise<string> => newDatabase("template0");
export const migratedDatabase = (): Promise<string> => newDatabase(postgres.template);

/** A whole server, because Redis's numbered databases share their live events and their list of workers. */
export async function startRedis(): Promise<string> {
  const [port, password, cwd] = [await freePort(), newSecret(), await temporaryFolder()];
  const url = `redis://:${password}@${HOST}:${port}`;
  const daemon = new Daemon({
    name: "redis",
    command: [inject("redisProgram"), "--bind", HOST, "--port", `${port}`, "--requirepass", password, "--save", ""],
    cwd,
    log: join(cwd, "log"),
    ping: () => pingRedis(url),
  });
  onTestFinished(async () => void (await daemon.stop()));
  await daemon.start();
  return url;
}
