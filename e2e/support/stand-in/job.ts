/** A job that makes each step's calls to its environment, as the real trainer does, and learns nothing from them. */
import { EventEmitter, once } from "node:events";
import type { TrainingJob } from "@trainwright/compute";
import {
  callMessage,
  type EnvironmentCall,
  type EnvironmentReply,
  type JobConfig,
  type JobStepReport,
  type Message,
} from "@trainwright/core";
import { contextTokensOf, textOf, tokenize, type Weights } from "./models.ts";
import { Refusal } from "./refusal.ts";

export type JobSpec = JobConfig & Omit<TrainingJob, "id" | "config">;
type JobEvent = { number: number; kind: string; calls?: EnvironmentCall[] };

/** More than the probe's made-up rollouts have, so that a job can go wrong in training alone. */
const TOOL_TURNS = 2;
/** What it says that a step took, so that no result depends on the machine. */
const STEP_SECONDS = 1;

export class Job {
  private readonly events = new Map<number, JobEvent>();
  private readonly changes = new EventEmitter();
  private lastNumber = 0;

  constructor(
    private readonly spec: JobSpec,
    private readonly weights: Weights,
  ) {
    this.train().catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.emit({ kind: "refused", code: error.code, message: error.message });
    });
  }

  async eventsAfter(number: number, waitSeconds: number): Promise<JobEvent[]> {
    const news = () => [...this.events.values()].filter((event) => event.number > number);
    if (news().length === 0 && waitSeconds > 0)
      await once(this.changes, "event", { signal: AbortSignal.timeout(waitSeconds * 1000) }).catch(() => {});
    return news();
  }

  answer(number: number, { results }: EnvironmentReply): void {
    const calls = this.events.get(number)?.calls;
    if (!calls) return;
    if (results.length !== calls.length)
      throw new Refusal("bad_request", `Event ${number} needs ${calls.length} results.`);
    this.events.delete(number);
    this.changes.emit(`answer ${number}`, results);
  }

  private emit(event: Omit<JobEvent, "number"> & Record<string, unknown>): number {
    const number = ++this.lastNumber;
    this.events.set(number, { ...event, number });
    this.changes.emit("event");
    return number;
  }

  private async ask<Result>(call: EnvironmentCall): Promise<Result> {
    const [[result]] = await once(this.changes, `answer ${this.emit({ kind: "calls", calls: [call] })}`);
    return result;
  }

  private async train(): Promise<void> {
    const { base_model: baseModel, stages, seed, labels } = this.spec;
    if (!labels) contextTokensOf(baseModel);
    const seen: JobStepReport["samples"] = [];
    let usedTokens = 0;
    for (const { method, steps, learning_rate: learningRate } of stages) {
      for (let step = 0; step < steps && seen.length !== this.spec.stepLimit; step++) {
        const sample = await (method === "grpo" ? this.rollout(seen.length) : this.demonstration(seen.length));
        const tokens = tokenize(textOf(sample.messages)).length;
        usedTokens += tokens;
        const unmeasured = { loss: null, kl: null, entropy: null, gradNorm: null, tiedShare: null, truncatedShare: 0 };
        const metrics = { ...unmeasured, tokens, usedTokens, learningRate, reward: sample.reward };
        this.emit({ kind: "step", step: seen.push(sample), metrics, samples: [sample] });
      }
    }
    const lora = stages[0].lora_rank > 0 ? { rank: stages[0].lora_rank } : null;
    const weights = this.weights.save({ baseModel, lora }, [stages, seed, seen]);
    this.emit({ kind: "trained", weights, trainSeconds: seen.length * STEP_SECONDS });
  }

  private opening(prompt: string): Message[] {
    return [
      { role: "system", content: this.spec.systemPrompt },
      { role: "user", content: prompt },
    ];
  }

  private async demonstration(example: number) {
    const { prompt, answer } = await this.ask<{ prompt: string; answer: string }>({ op: "demonstration", example });
    return { messages: [...this.opening(prompt), { role: "assistant", content: answer } as const], reward: null };
  }

  private async rollout(example: number) {
    const messages = this.opening(await this.ask({ op: "prompt", example }));
    const tool = this.spec.tools[0]?.function;
    for (let [turn, state] = [0, "{}"]; tool && turn < TOOL_TURNS; turn++) {
      const id = `call_${turn}_0`;
      const call = { name: tool.name, arguments: "{}" };
      const result = await this.ask<{ outputs: [string]; state: string }>({
        op: "tools",
        example,
        state,
        calls: [call],
      });
      messages.push(callMessage(tool.name, {}, id), { role: "tool", tool_call_id: id, content: result.outputs[0] });
      state = result.state;
    }
    messages.push({ role: "assistant", content: "Ana" });
    return { messages, reward: await this.ask<number>({ op: "reward", example, messages }) };
  }
}
