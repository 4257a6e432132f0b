import type { Context } from "@trainwright/api";
import { connectDb } from "@trainwright/db";
import { connectBus } from "@trainwright/queue";
import { readEnv } from "~/env.ts";

let context: Context | undefined;

/** Made on the first request, because the build imports this file with no services running. */
export function createContext(): Context {
  if (!context) {
    const env = readEnv();
    context = { db: connectDb(env.DATABASE_URL), bus: connectBus(env.REDIS_URL, console.error) };
  }
  return context;
}
