import { appRouter } from "@trainwright/api";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { createContext } from "~/server/context.ts";

function handle(request: Request): Promise<Response> {
  return fetchRequestHandler({
    endpoint: "/api/trpc",
    req: request,
    router: appRouter,
    createContext,
    maxBatchSize: 100,
    onError({ error }) {
      if (error.code === "INTERNAL_SERVER_ERROR") console.error(error);
    },
  });
}

export { handle as GET, handle as POST };
