import { createServer, type Server } from "node:http";
import { isDbUp } from "@trainwright/db";
import type { Engine } from "@trainwright/engine";

/** On loopback, for a supervisor beside the worker. Any path gives 200, or 503 while Postgres or Redis is away. */
export function serveHealth({ db, bus }: Engine, port: number): Server {
  return createServer(async (_, response) => {
    const [postgres, redis] = await Promise.all([isDbUp(db), bus.isUp()]);
    response.writeHead(postgres && redis ? 200 : 503, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify({ postgres, redis }));
  }).listen(port, "127.0.0.1");
}
