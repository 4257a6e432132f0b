import { appRouter, type Context } from "@trainwright/api";
import { connectDb } from "@trainwright/db";
import { connectBus } from "@trainwright/queue";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { readEnv } from "~/env.ts";

let context: Context | undefined;

/** Made on the first request, because the build imports this file with no services running. */
function createContext(): Context {
  if (!context) {
    const env = readEnv();
    context = { db: connectDb(env.DATABASE_URL), bus: connectBus(env.REDIS_URL, console.error) };
  }
  return context;
}

function handle(request: Request): Promise<Response> {
  return fetchRequestHandler({
    endpoint: "/api/trpc",
    req: request,
    router: appRouter,
    createContext,
    onError({ error }) {
      if (error.code === "INTERNAL_SERVER_ERROR") console.error(error);
    },
  });
}

export { handle as GET, handle as POST };
