/** A database and a Redis server that no other test uses meanwhile. */
import { hash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { connectDb, type Db } from "@trainwright/db";
import { withPg } from "@trainwright/db/migrate";
import { pingRedis } from "@trainwright/queue";
import { Daemon, freePort, HOST, newSecret } from "@trainwright/services";
import { inject, onTestFailed, onTestFinished } from "vitest";
import { temporaryFolder } from "./program.ts";

const postgres = inject("postgres");

export interface Database {
  url: string;
  db: Db;
}

async function newDatabase(template: string): Promise<string> {
  const name = `test_${randomUUID().slice(0, 8)}`;
  await withPg(postgres.url, (client) => client.query(`CREATE DATABASE ${name} TEMPLATE ${template}`));
  return new URL(name, postgres.url).href;
}

/** With no tables, for a backup to be restored into. */
export const emptyDatabase = (): Promise<string> => newDatabase("template0");

/** A replica's session checks no foreign key, so the tables need no order. */
const CLEAR = `DO $$ DECLARE name text; BEGIN
  SET LOCAL session_replication_role = replica;
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_prisma_migrations' LOOP
    EXECUTE format('DELETE FROM %I', name);
  END LOOP;
END $$`;

/** Postgres then plans each statement once, which suits tables that stay small. */
const statementNameGenerator = ({ sql }: { sql: string }) => hash("sha1", sql);

let kept: Database | undefined;

/**
 * A migrated database with no rows. A process's tests run in turn, and each hands it on to the next, as a new client
 * would have to open its connections and compile its queries again. A failed test may have left work running on it.
 */
export async function clearDatabase(): Promise<Database> {
  onTestFailed(() => {
    kept = undefined;
  });
  if (!kept) {
    const url = await newDatabase(postgres.template);
    kept = { url, db: connectDb(url, { statementNameGenerator }) };
  }
  await kept.db.$executeRawUnsafe(CLEAR);
  return kept;
}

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
