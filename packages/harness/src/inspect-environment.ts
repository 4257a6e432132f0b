/** Reads a user's environment file as a task. All of its code runs in the sandbox. */

import { readdir } from "node:fs/promises";
import {
  ENVIRONMENT_FILE,
  type EnvironmentRequest,
  InputError,
  JobCrash,
  messageOf,
  normalize,
  parseInput,
  plural,
} from "@trainwright/core";
import {
  type DrawnItem,
  type EnvironmentSource,
  environmentTask,
  type JobEnvironment,
  LEAST_PROMPTS,
  playRollout,
  SIZES,
  type Task,
  tryJunk,
} from "@trainwright/tasks";
import { z } from "zod";
import { probeJob } from "./probe.ts";
import { type Demonstration, environmentsIn, withJobEnvironment } from "./sandbox/job-environment.ts";
import { runCode } from "./sandbox/run-code.ts";
import type { Sandbox } from "./sandbox/sandboxes.ts";
import { declaredPackages } from "./script-header.ts";

const COUNTS = { dev: 40, selection: 100, hidden: SIZES.full.hiddenItems };
/** How many examples are drawn at a time, and at most, in search of different ones. */
const DRAWS = { batch: 700, most: 2800 };
const BATCH_SECONDS = 60;
const TRIED_ITEMS = 10;

const READ_CONSTANTS = `import contextlib, io, json
with contextlib.redirect_stdout(io.StringIO()):
    import environment
names = ("DESCRIPTION", "SYSTEM_PROMPT", "TOOLS")
found = {name: value for name in names if (value := getattr(environment, name, None)) is not None}
print(json.dumps({**found, "talks": callable(getattr(environment, "respond", None))}))`;

const FunctionSchema = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/, "must be letters, digits, - and _"),
  description: z.string().default(""),
  parameters: z.record(z.string(), z.unknown()).default({}),
});
const Constants = z.object({
  talks: z.boolean(),
  DESCRIPTION: z.string().trim().min(1).max(20_000),
  SYSTEM_PROMPT: z.string().max(20_000).default(""),
  // OpenAI's two APIs write a function with and without a wrapper.
  TOOLS: z
    .array(z.preprocess((tool) => Object(tool).function ?? tool, FunctionSchema))
    .max(64)
    .default([]),
});

const numbersFrom = (first: number, length: number) => Array.from({ length }, (_, index) => first + index);

/** The numbers of examples whose prompts all differ: twice as many as are held out, if the file has that many. */
async function differentExamples(environment: JobEnvironment): Promise<number[]> {
  const byPrompt = new Map<string, number>();
  for (
    let first = 0;
    first < DRAWS.most && byPrompt.size < 2 * (COUNTS.hidden + COUNTS.selection);
    first += DRAWS.batch
  ) {
    const calls = numbersFrom(first, DRAWS.batch).map((example) => ({ op: "prompt" as const, example }));
    for (const [index, prompt] of (await environment(calls, BATCH_SECONDS)).results.entries()) {
      const key = normalize(String(prompt));
      byPrompt.set(key, byPrompt.get(key) ?? first + index);
    }
  }
  return [...byPrompt.values()];
}

/** At most half of the different examples are held out, so that jobs have the rest to train on. */
function dealExamples(different: number[], hasTurns: boolean) {
  const found = `make_example() gave only ${plural(different.length, "different prompt")} in ${DRAWS.most} draws`;
  const hasTooFew = different.length < LEAST_PROMPTS;
  if (hasTooFew && !hasTurns)
    throw new InputError(`${found}. A task needs ${LEAST_PROMPTS}, so that some can be kept out of training.`);
  const examples = hasTooFew ? numbersFrom(0, DRAWS.batch) : different;
  const hidden = Math.min(COUNTS.hidden, Math.floor(examples.length / 3));
  const selection = Math.min(COUNTS.selection, Math.floor(examples.length / 6));
  const warning = hasTooFew
    ? `${found}, so hidden items cannot be told by their prompts. Unless the worlds behind them are many, jobs will train on them.`
    : hidden < COUNTS.hidden && `${found}, so there are only ${hidden} hidden items, and scores will be rough.`;
  // The first prompts that come up are the commonest, so they are dealt out in turn.
  const turn = (places: number[]) => examples.filter((_, index) => places.includes(index % 6));
  return {
    hidden: turn([1, 4]).slice(0, hidden),
    selection: turn([2]).slice(0, selection),
    dev: turn([0, 3, 5]).slice(0, COUNTS.dev),
    warnings: warning ? [warning] : [],
  };
}

async function drawItems(environment: JobEnvironment, examples: number[]): Promise<DrawnItem[]> {
  const ask = async (op: "prompt" | "demonstration") =>
    (
      await environment(
        examples.map((example) => ({ op, example })),
        BATCH_SECONDS,
      )
    ).results;
  const prompts = await ask("prompt");
  // A file need not say what the right answer is, as its reward alone decides.
  const solved = (await ask("demonstration").catch((error: unknown) => {
    if (error instanceof JobCrash && error.message.startsWith("For sft")) return [];
    throw error;
  })) as Demonstration[];
  return examples.map((index, place) => {
    const { steps = [], answer = "" } = solved[place] ?? {};
    const calls = steps.flatMap((step, turn) => {
      const call = step.role === "assistant" ? step.tool_calls?.[0]?.function : undefined;
      return call
        ? { name: call.name, arguments: JSON.parse(call.arguments), result: String(steps[turn + 1]?.content) }
        : [];
    });
    const exchanges = steps.flatMap(({ role, content }, turn) =>
      role === "user" ? { reply: String(steps[turn - 1]?.content), response: content } : [],
    );
    return { index, prompt: String(prompts[place]), calls, ...(exchanges.length > 0 && { exchanges }), answer };
  });
}

/** Gives each item's own answer, and an empty one, straight to its reward. */
async function tryReward(task: Task, environment: JobEnvironment, items: DrawnItem[]): Promise<string[]> {
  let unpaid = 0;
  for (const item of items) {
    for (const content of ["", item.answer]) {
      const { reward } = await playRollout(task, environment, item, async () => ({ role: "assistant", content }));
      if (reward !== null && (reward < 0 || reward > 1))
        throw new InputError(`reward() returned ${reward}. A task's must be from 0 to 1.`);
      if (content && task.limits.maxTurns === 1 && reward !== 1) unpaid++;
    }
  }
  return unpaid > 0
    ? [`On ${unpaid} of ${plural(items.length, "item")}, the item's own answer earns less than 1.`]
    : [];
}

/** Every package that these bring, with its version, so that the eval stays the same on any worker and at any time. */
async function pinned(sandbox: Sandbox, requirements: string[]): Promise<string[]> {
  const names = await readdir(String(await sandbox.install?.(requirements)));
  return names
    .flatMap(
      (name) =>
        name
          .match(/^(.+)-(.+)\.dist-info$/)
          ?.slice(1)
          .join("==") ?? [],
    )
    .sort();
}

export async function inspectEnvironment(
  sandbox: Sandbox,
  { name, baseModels, code }: EnvironmentRequest,
  seed: number,
): Promise<{ source: EnvironmentSource; warnings: string[] }> {
  const files = { [ENVIRONMENT_FILE]: code };
  const declared = declaredPackages(code);
  const packages = declared.length > 0 ? await pinned(sandbox, declared) : undefined;
  const { printed, error } = await runCode(sandbox, files, READ_CONSTANTS, SIZES.full.limits.memoryMb, packages);
  if (error) throw new InputError(error);
  const constants = parseInput(Constants, JSON.parse(printed), "The file's constants");
  const texts = { description: constants.DESCRIPTION, systemPrompt: constants.SYSTEM_PROMPT, tools: constants.TOOLS };
  const source: EnvironmentSource = {
    name,
    baseModels,
    code,
    seed,
    packages,
    talks: constants.talks || undefined,
    ...texts,
    dev: [],
    selection: [],
    hidden: [],
  };
  let task: Task;
  try {
    task = environmentTask(source);
  } catch (cause) {
    throw new InputError(`TOOLS cannot be read as JSON Schema: ${messageOf(cause)}`);
  }
  const inSandbox = <T>(work: (environment: JobEnvironment) => Promise<T>) =>
    withJobEnvironment(sandbox, { task, files, seed, methods: ["grpo"], isProbe: true }, work).catch(
      (cause: unknown) => {
        throw cause instanceof JobCrash ? new InputError(cause.message) : cause;
      },
    );

  const dealt = await inSandbox(async (environment) => {
    const examples = dealExamples(await differentExamples(environment), task.limits.maxTurns > 1);
    for (const split of ["dev", "selection", "hidden"] as const)
      source[split] = await drawItems(environment, examples[split]);
    return examples;
  });
  const warnings = await inSandbox(async (environment) => {
    const again = await drawItems(environment, dealt.selection.slice(0, TRIED_ITEMS));
    if (again.some(({ prompt }, index) => prompt !== source.selection[index]?.prompt))
      throw new InputError(
        "make_example() gave two examples for one seed. Draw only with rng, and keep nothing in globals.",
      );
    return tryReward(task, environment, again);
  });

  const drawn = environmentTask(source);
  const [refused] = await probeJob(sandbox, drawn, drawn.referenceJob);
  if (refused) throw new InputError(refused);
  const junk = await tryJunk(drawn, environmentsIn(sandbox));
  return {
    source: { ...source, junkScore: junk.junkScore },
    warnings: [...dealt.warnings, ...warnings, ...junk.warnings],
  };
}
