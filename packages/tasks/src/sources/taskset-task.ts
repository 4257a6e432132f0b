/** A task whose eval is a taskset of verifiers. The agent is shown a few of its items, and writes its own job. */
import {
  ENVIRONMENT_FILE,
  InputError,
  JOB_FILE,
  plural,
  Random,
  type TasksetRequest,
  type ToolSchema,
} from "@trainwright/core";
import { evalDigest } from "../eval/eval-version.ts";
import { tryJunk } from "../eval/junk.ts";
import { type PlayTaskset, playItems, type Taskset, tasksetEvaluator } from "../eval/taskset.ts";
import { once } from "../once.ts";
import { SIZES } from "../sizes.ts";
import type { Task } from "../task.ts";
import { type DrawnItem, type EnvironmentSource, environmentTask } from "./environment-task.ts";
import { EXAMPLES_FILE } from "./generator-task.ts";

/** verifiers starts a process or two for each item, so an eval takes seconds an item. */
const MOST = { hidden: 100, selection: 50, dev: 32 };
const LEAST_ITEMS = 4;
const TRIED_ITEMS = 2;

export interface TasksetSource extends Omit<EnvironmentSource, "code" | "seed" | "tools" | "packages"> {
  taskset: Taskset;
  tools: ToolSchema[];
}

export interface ListedTaskset {
  description: string;
  items: { prompt: string; answer: string }[];
}

/** It knows no more of the taskset than the agent does, so it is only somewhere to start. */
const STARTING_CODE = `import json

with open("${EXAMPLES_FILE}") as file:
    EXAMPLES = [json.loads(line) for line in file]


def make_example(rng):
    example = rng.choice(EXAMPLES)
    return {"prompt": example["input"], "answer": example["answer"]}


def call_tool(example, state, name, arguments):
    return example["answer"]


def respond(example, state, reply):
    return None


def reward(example, messages):
    return float("cut_off" not in messages[-1] and example["answer"].lower() in messages[-1]["content"].lower())
`;

export function tasksetTask(source: TasksetSource): Task {
  const { taskset, tools, talks, dev, selection, hidden } = source;
  const code = talks ? STARTING_CODE : STARTING_CODE.replace(/def respond.*?\n\n\n/s, "");
  const drawn = environmentTask({ ...source, tools: tools.map((tool) => tool.function), code, seed: 0 });
  const prompts = new Map([...dev, ...selection, ...hidden].map(({ index, prompt }) => [index, prompt]));
  const examples = dev.map(({ prompt, answer }) => `${JSON.stringify({ input: prompt, answer })}\n`);
  const heldOutPrompts = [...hidden, ...selection].map(({ prompt }) => prompt);
  const task: Task = {
    ...drawn,
    source: "taskset",
    description: `${source.description}\nThe read-only ${EXAMPLES_FILE} holds ${plural(dev.length, "example")}, each with an "input" and an "answer", which may be empty.`,
    tools: drawn.tools.map((tool, index) => ({ ...tool, shownAs: tools[index] })),
    limits: { ...drawn.limits, maxTurns: SIZES.full.limits.maxTurns },
    evaluator: tasksetEvaluator(taskset, (index) => prompts.get(index)),
    files: { [EXAMPLES_FILE]: examples.join("") },
    referenceJob: { [JOB_FILE]: String(drawn.referenceJob[JOB_FILE]), [ENVIRONMENT_FILE]: code },
    heldOutPrompts: dev.some(({ prompt }) => heldOutPrompts.includes(prompt)) ? undefined : heldOutPrompts,
    evalVersion: once(() => evalDigest(task, [taskset, hidden.map(({ index }) => index)])),
  };
  return task;
}

/** Half are hidden, and a quarter each are for selection and for the agent to see. */
function dealItems({ items }: ListedTaskset, seed: number): Record<keyof typeof MOST, DrawnItem[]> {
  if (items.length < LEAST_ITEMS)
    throw new InputError(`The taskset has ${plural(items.length, "item")}, and a task needs ${LEAST_ITEMS}.`);
  const all = items.map((item, index) => ({ index, calls: [], ...item }));
  const shuffled = new Random(seed).sample(all, all.length);
  const turn = (places: number[], most: number) =>
    shuffled.filter((_, place) => places.includes(place % 4)).slice(0, most);
  return { hidden: turn([0, 2], MOST.hidden), selection: turn([1], MOST.selection), dev: turn([3], MOST.dev) };
}

export async function inspectTaskset(
  { name, baseModels, description }: TasksetRequest,
  {
    taskset,
    listed,
    seed,
    verifiers,
  }: { taskset: Taskset; listed: ListedTaskset; seed: number; verifiers: PlayTaskset },
): Promise<{ source: TasksetSource; warnings: string[] }> {
  const dealt = dealItems(listed, seed);
  // Only a rollout shows the system prompt and the tools as the harness sends them.
  const items = dealt.hidden.slice(0, TRIED_ITEMS).map(({ index }) => ({ index }));
  const played = await playItems(verifiers, taskset, async () => ({ role: "assistant", content: "I do not know." }), {
    items,
    maxTurns: SIZES.full.limits.maxTurns,
  });
  const settings = played.map(({ messages: [first], tools }) => ({
    tools,
    systemPrompt: first?.role === "system" ? first.content : "",
  }));
  if (new Set(settings.map((each) => JSON.stringify(each))).size > 1)
    throw new InputError("The taskset's items have different system prompts or tools, and a task has one of each.");
  if (played.some(({ messages }) => messages.some(({ content }) => typeof content !== "string")))
    throw new InputError("The taskset's messages are not plain text.");
  const talks =
    played.some(({ messages }) => messages.filter(({ role }) => role === "assistant").length > 1) || undefined;
  const source = {
    name,
    baseModels,
    description: description || listed.description || taskset.id,
    taskset,
    talks,
    tools: [],
    systemPrompt: "",
    ...settings[0],
    ...dealt,
  };
  const junk = await tryJunk(tasksetTask(source), undefined, { count: TRIED_ITEMS, verifiers });
  const isSmall = dealt.hidden.length < MOST.hidden;
  const small = `The taskset has ${plural(listed.items.length, "item")}, so only ${dealt.hidden.length} are hidden, and scores will be rough.`;
  return {
    source: { ...source, junkScore: junk.junkScore },
    warnings: [...(isSmall ? [small] : []), ...junk.warnings],
  };
}
