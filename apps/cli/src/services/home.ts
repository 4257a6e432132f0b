/** What lives in TRAINWRIGHT_HOME. */
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../env.ts";

export const postgresDataFolder = (env: Env): string => join(env.TRAINWRIGHT_HOME, "postgres");
export const supervisorFile = (env: Env): string => join(env.TRAINWRIGHT_HOME, "supervisor.json");

export function logFile(env: Env, name: string): string {
  const folder = join(env.TRAINWRIGHT_HOME, "logs");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, `${name}.log`);
}

export const newSecret = (): string => randomBytes(24).toString("hex");

/** Made once: it is the only one of the secrets that stored data depends on. */
export function postgresPassword(env: Env): { file: string; password: string } {
  const file = join(env.TRAINWRIGHT_HOME, "postgres-password");
  if (!existsSync(file)) writeFileSync(file, newSecret(), { mode: 0o600 });
  return { file, password: readFileSync(file, "utf8").trim() };
}
