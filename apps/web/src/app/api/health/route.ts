import { isDbUp } from "@trainwright/db";
import { createContext } from "~/server/context.ts";

export async function GET(): Promise<Response> {
  const { db, bus } = createContext();
  const [postgres, redis] = await Promise.all([isDbUp(db), bus.isUp()]);
  const workers = redis ? await bus.queues.get("answer").getWorkersCount() : 0;
  return Response.json({ postgres, redis, workers }, { status: postgres && redis ? 200 : 503 });
}
