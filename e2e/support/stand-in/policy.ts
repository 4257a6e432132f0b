/** An agent that writes a short version of its task's reference job in its first turn, and submits it in the next. */
import {
  type AssistantMessage,
  callMessage,
  JOB_FILE,
  type Message,
  Random,
  sum,
  type UpdateMetrics,
} from "@trainwright/core";
import { BUILT_IN_TASKS } from "@trainwright/tasks";
import { contextTokensOf, requireRoom, textOf, tokenize, type Weights } from "./models.ts";

const TURN_TOKENS = 12;
/** At a lower temperature, every episode writes the same job. */
const GREEDY_BELOW = 0.01;

interface SampleRequest {
  checkpoint: string;
  priorTokenIds: number[];
  newMessages: Message[];
  temperature: number;
  maxContextTokens: number;
  seed: number;
}

interface UpdateRequest {
  checkpoint: string;
  trajectories: { logprobs: (number | null)[]; advantage: number }[];
}

function writeJob(brief: string, random: Random): AssistantMessage {
  const task = BUILT_IN_TASKS.find(({ name }) => brief.includes(`Task: ${name}\n`));
  if (!task) return { role: "assistant", content: "I do not know this task." };
  const config = String(task.referenceJob[JOB_FILE])
    .replace(/steps = \d+/, "steps = 2")
    .replace(/learning_rate = .*/, `learning_rate = ${random.integer(1, 9999)}e-7`);
  const tool_calls = Object.entries({ ...task.referenceJob, [JOB_FILE]: config }).flatMap(
    ([path, content]) => callMessage("write_file", { path, content }, path).tool_calls ?? [],
  );
  return { role: "assistant", content: "", tool_calls };
}

export function createCheckpoint(weights: Weights, request: { baseModel: string; lora: object; seed: number }) {
  contextTokensOf(request.baseModel);
  return { checkpoint: weights.save(request, request.seed) };
}

export function sample(weights: Weights, request: SampleRequest) {
  const { checkpoint, priorTokenIds, newMessages, temperature, seed } = request;
  weights.get(checkpoint);
  const given = textOf(newMessages);
  const givenIds = tokenize(given);
  requireRoom(priorTokenIds.length + givenIds.length, request.maxContextTokens);

  const random = new Random(checkpoint, temperature < GREEDY_BELOW ? 0 : seed);
  const message = priorTokenIds.length === 0 ? writeJob(given, random) : callMessage("submit_job");
  const sampledIds = Array.from({ length: TURN_TOKENS }, () => random.integer(0, 999));
  const tokens = { givenIds, sampledIds, logprobs: sampledIds.map(() => -1) };
  return { message, cutOff: false, tokens, raw: { given, written: JSON.stringify(message) } };
}

export function update(weights: Weights, { checkpoint, trajectories }: UpdateRequest) {
  const header = weights.headerOf(checkpoint);
  const taught = trajectories.filter(({ advantage }) => advantage !== 0);
  const tokens = sum(taught.map(({ logprobs }) => logprobs.filter((logprob) => logprob !== null).length));
  const measured = tokens > 0 ? 0 : null;
  const metrics: UpdateMetrics = { tokens, loss: measured, kl: measured, entropy: measured, gradNorm: measured };
  return { checkpoint: tokens > 0 ? weights.save(header, [checkpoint, taught]) : checkpoint, metrics };
}

export function exportAdapter(weights: Weights, { checkpoint }: { checkpoint: string }) {
  const config = Buffer.from(JSON.stringify(weights.headerOf(checkpoint)));
  const files = { "adapter_config.json": config, "adapter_model.safetensors": Buffer.from(checkpoint) };
  return { files: Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, weights.put(bytes)])) };
}
