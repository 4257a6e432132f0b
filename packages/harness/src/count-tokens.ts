/** How many tokens a job would use, from some of its examples and without training it. */
import {
  checkJobConfig,
  type Files,
  JobCrash,
  type MeasureLengths,
  type Method,
  mean,
  toolSchemas,
} from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import { conversationOf, openingOf } from "./probe.ts";
import { type Demonstration, withJobEnvironment } from "./sandbox/job-environment.ts";
import type { Sandbox } from "./sandbox/sandboxes.ts";
import type { StageTokens } from "./tools/lab.ts";

/** Of each stage, spread evenly over it, as a curriculum may change their length. */
const MOST_EXAMPLES = 200;
const DRAW_SECONDS = 60;

export async function countTokens(
  sandbox: Sandbox,
  task: Task,
  files: Files,
  { methods, measure }: { methods: readonly Method[]; measure: MeasureLengths },
): Promise<StageTokens[]> {
  const config = checkJobConfig(files, task.limits, methods);
  if (!config.ok) throw new JobCrash(config.errors.join(" "));
  return withJobEnvironment(sandbox, { task, files, seed: 0 }, async (environment) => {
    const counts: StageTokens[] = [];
    let first = 0;
    for (const { method, steps, groups_per_step, group_size, max_turns, max_tokens } of config.value.stages) {
      const [isGrpo, batch] = [method === "grpo", groups_per_step * group_size];
      const examples = steps * (isGrpo ? groups_per_step : batch);
      const length = Math.min(MOST_EXAMPLES, examples);
      const calls = Array.from({ length }, (_, index) => ({
        op: isGrpo ? ("prompt" as const) : ("demonstration" as const),
        example: first + Math.floor((index * examples) / length),
      }));
      const { results } = await environment(calls, DRAW_SECONDS);
      const conversations = results.map((result) =>
        isGrpo ? openingOf(task, result) : conversationOf(task, result as Demonstration),
      );
      const model = config.value.base_model;
      const lengths = await measure({ model, conversations, tools: toolSchemas(task.tools), thinking: task.thinking });
      if (!lengths) throw new JobCrash(`The tokenizer of ${model} is not available here.`);

      const context = Math.min(lengths.contextTokens, task.limits.maxContextTokens);
      // SFT leaves out an example that does not fit.
      const each = Number(mean(lengths.tokens.map((tokens) => (isGrpo || tokens <= context ? tokens : 0))));
      // A tool's result may be of any length.
      const longest = task.tools.length > 0 && max_turns > 1 ? context : Math.min(context, each + max_tokens);
      counts.push({
        method,
        steps,
        least: batch * (isGrpo ? each + 1 : each),
        most: batch * (isGrpo ? longest : each),
      });
      first += examples;
    }
    return counts;
  });
}
