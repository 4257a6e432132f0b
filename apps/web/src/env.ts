import { MIN_PASSWORD_CHARS, parseInput } from "@trainwright/core";
import { z } from "zod";

const Env = z.object({
  DATABASE_URL: z.url(),
  REDIS_URL: z.url(),
  TRAINWRIGHT_PASSWORD: z.union([z.literal(""), z.string().min(MIN_PASSWORD_CHARS)]).default(""),
});

let env: z.infer<typeof Env> | undefined;

export function readEnv(): z.infer<typeof Env> {
  env ??= parseInput(Env, { ...process.env }, "The web app's environment");
  return env;
}
