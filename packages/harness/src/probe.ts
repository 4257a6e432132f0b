import {
  type Checked,
  checkJobConfig,
  ENVIRONMENT_FILE,
  type EnvironmentCall,
  type Files,
  JobCrash,
  type MeasureLengths,
  type Message,
  type Method,
  methodsOf,
  readFile,
  toolSchemas,
} from "@trainwright/core";
import { breachesOf, type Task } from "@trainwright/tasks";
import { type Ask, rehearse } from "./rehearsal.ts";
import { type Demonstration, withJobEnvironment } from "./sandbox/job-environment.ts";
import type { Sandbox } from "./sandbox/sandboxes.ts";

const EXAMPLES = [0, 1, 2];
/** Only reached by code that sleeps, or defeats the runner's own timers. */
const BACKSTOP_FACTOR = 10;

export interface ProbeOptions {
  /** By default any, as for a job written by hand. */
  methods?: readonly Method[];
  /** Without it, nothing is held against the model's context. */
  measure?: MeasureLengths;
}

/** What the environment gave, as the model would be given it. */
interface Drawn {
  prompts: Message[][];
  demonstrations: Message[][];
}

/** What is wrong with a job, in words that its author can act on. No errors means valid. */
export async function probeJob(
  sandbox: Sandbox,
  task: Task,
  files: Files,
  { methods, measure }: ProbeOptions = {},
): Promise<string[]> {
  const breaches = task.instance ? breachesOf(task.instance, files) : [];
  if (breaches.length > 0) return breaches;
  const config = checkJobConfig(files, task.limits, methods);
  const drawn = await probeEnvironment(sandbox, task, files);
  if (!config.ok || !drawn.ok) return [config, drawn].flatMap((each) => (each.ok ? [] : each.errors));
  // An encoder reads as much of an input as it can, and has no chat template.
  return measure && !methodsOf(files).includes("classify")
    ? probeLengths(task, config.value.base_model, drawn.value, measure)
    : [];
}

export async function probeEnvironment(sandbox: Sandbox, task: Task, files: Files): Promise<Checked<Drawn>> {
  if (readFile(files, ENVIRONMENT_FILE) === undefined) return { ok: false, errors: [`${ENVIRONMENT_FILE} is missing`] };
  try {
    const value = await withJobEnvironment(sandbox, { task, files, seed: 0, isProbe: true }, (environment) => {
      const ask = async (calls: EnvironmentCall[]) =>
        (await environment(calls, task.limits.callSeconds * BACKSTOP_FACTOR)).results;
      return tryEnvironment(task, methodsOf(files), ask);
    });
    return { ok: true, value };
  } catch (error) {
    if (error instanceof JobCrash) return { ok: false, errors: [error.message] };
    throw error;
  }
}

export const openingOf = ({ systemPrompt }: Task, prompt: unknown): Message[] => [
  { role: "system", content: systemPrompt },
  { role: "user", content: String(prompt) },
];

export const conversationOf = (task: Task, { prompt, steps, answer }: Demonstration): Message[] => [
  ...openingOf(task, prompt),
  ...steps,
  { role: "assistant", content: answer },
];

async function tryEnvironment(task: Task, methods: Method[], ask: Ask): Promise<Drawn> {
  const drawn: Drawn = { prompts: [], demonstrations: [] };
  for (const example of methods.some((method) => method !== "grpo") ? EXAMPLES : []) {
    const [demonstration] = (await ask([{ op: "demonstration", example }])) as [Demonstration];
    drawn.demonstrations.push(conversationOf(task, demonstration));
  }
  for (const example of methods.includes("grpo") ? EXAMPLES : []) {
    const messages = openingOf(task, (await ask([{ op: "prompt", example }]))[0]);
    await rehearse(task, example, messages, ask);
    drawn.prompts.push(messages);
  }
  return drawn;
}

/** GRPO crashes on any prompt that leaves no room for a reply. SFT leaves out long examples, until none is left. */
async function probeLengths(task: Task, model: string, { prompts, demonstrations }: Drawn, measure: MeasureLengths) {
  const conversations = [...prompts, ...demonstrations];
  const lengths = await measure({ model, conversations, tools: toolSchemas(task.tools), thinking: task.thinking });
  if (!lengths) return [];
  const limit = Math.min(lengths.contextTokens, task.limits.maxContextTokens);
  const longestPrompt = Math.max(0, ...lengths.tokens.slice(0, prompts.length));
  const shortestDemonstration = demonstrations.length > 0 ? Math.min(...lengths.tokens.slice(prompts.length)) : 0;
  const context = `with the system prompt and the tools; the limit for ${model} is ${limit}.`;
  return [
    longestPrompt >= limit && `${ENVIRONMENT_FILE}: a prompt is ${longestPrompt} tokens, ${context}`,
    shortestDemonstration > limit &&
      `${ENVIRONMENT_FILE}: the shortest sft example is ${shortestDemonstration} tokens, ${context}`,
  ].filter((error) => error !== false);
}
