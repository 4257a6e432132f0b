import { type Files, JobCrash } from "@trainwright/core";
import { type CodeOutput, RUN_CODE_SECONDS } from "../tools/lab.ts";
import { Reply } from "./job-environment.ts";
import { type Sandbox, withRunner } from "./sandboxes.ts";

/** Only reached by code that sleeps, or defeats the runner's own timers. */
const BACKSTOP_SECONDS = 60;
const GARBLED = "The code wrote to the sandbox's own channel.";

/** Runs Python in a sandbox whose folder holds these files. */
export function runCode(
  sandbox: Sandbox,
  files: Files,
  code: string,
  memoryMb: number,
  packages?: readonly string[],
): Promise<CodeOutput> {
  return withRunner(sandbox, packages, async (runner) => {
    try {
      await runner.load(files, {
        seed: 0,
        callSeconds: RUN_CODE_SECONDS,
        memoryMb,
        required: [],
        tools: {},
        isProbe: false,
      });
      const { line } = await runner.exchange(JSON.stringify([{ op: "run", code }]), BACKSTOP_SECONDS);
      const reply = Reply.safeParse(JSON.parse(line)).data ?? { printed: "", error: GARBLED };
      return { printed: reply.printed, error: "error" in reply ? reply.error : null };
    } catch (error) {
      if (error instanceof JobCrash) return { printed: "", error: error.message };
      if (error instanceof SyntaxError) return { printed: "", error: GARBLED };
      throw error;
    }
  });
}
