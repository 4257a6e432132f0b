import { parseInput } from "@trainwright/core";
import { z } from "zod";

const Env = z.object({ DATABASE_URL: z.url(), REDIS_URL: z.url() });

export function readEnv(): z.infer<typeof Env> {
  return parseInput(Env, { ...process.env }, "The web app's environment");
}
