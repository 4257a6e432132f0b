import { isRefusal, type OnProgress, type RuntimeClient } from "@trainwright/compute";
import {
  AssistantMessage,
  agentOf,
  imitationRate,
  learningRateAt,
  type Message,
  type RunConfig,
  type ToolSchema,
  UpdateMetrics,
} from "@trainwright/core";
import type { AgentUpdate, Conversation } from "@trainwright/db";
import { z } from "zod";

const Turn = z.object({
  message: AssistantMessage,
  cutOff: z.boolean(),
  tokens: z.object({ givenIds: z.array(z.int()), sampledIds: z.array(z.int()), logprobs: z.array(z.number()) }),
  raw: z.object({ given: z.string(), written: z.string() }),
  cachedTokens: z.int().default(0),
});
const Draft = z.object({ message: AssistantMessage.nullable() });
const Created = z.object({ checkpoint: z.string() });
const Updated = Created.extend({ metrics: UpdateMetrics });
const Imitated = Updated.extend({ inputTokens: z.int() });

export interface TurnRequest {
  priorTokenIds: number[];
  /** After the first turn, they begin with the reply that the prior ids end with. */
  newMessages: Message[];
  tools: ToolSchema[];
  seed: number;
  /** Names the turn, so that it can be read while it is written. */
  turnId: string;
}

export interface Trajectory {
  tokenIds: number[];
  logprobs: (number | null)[];
  advantage: number;
}

/** A run's agent, on a runtime. A checkpoint's weights are named by their digest, and are stored before that is returned. */
export class Policy {
  constructor(
    private readonly runtime: RuntimeClient,
    private readonly config: RunConfig,
  ) {}

  private get keepSeconds(): number {
    return this.config.keep.hostedDays * 86_400;
  }

  async createCheckpoint(): Promise<string> {
    const { model, loraRank, loraAlpha, targetModules } = this.config.agent;
    const body = {
      baseModel: agentOf(model).model,
      lora: { rank: loraRank, alpha: loraAlpha, targetModules },
      seed: this.config.seed,
      keepSeconds: this.keepSeconds,
    };
    const { checkpoint: digest } = await this.runtime.call("POST", "/policy/checkpoints", Created, body);
    await this.runtime.storeWeights(digest);
    return digest;
  }

  /** Null when the context has no room for another turn. */
  async sample(digest: string, request: TurnRequest): Promise<z.infer<typeof Turn> | null> {
    const { agent, episode } = this.config;
    const body = {
      ...request,
      checkpoint: digest,
      temperature: agent.temperature,
      thinking: agent.thinking,
      maxTokens: episode.maxTurnTokens,
      maxContextTokens: episode.maxContextTokens,
    };
    try {
      return await this.runtime.withWeights(digest, () => this.runtime.call("POST", "/policy/sample", Turn, body));
    } catch (error) {
      if (isRefusal(error, "context_length_exceeded")) return null;
      throw error;
    }
  }

  /** A turn as far as it has been sampled. Null before its first token, and after its last. */
  async draft(turnId: string): Promise<AssistantMessage | null> {
    return (await this.runtime.call("GET", `/policy/drafts/${turnId}`, Draft)).message;
  }

  export(digest: string): Promise<Record<string, string>> {
    return this.runtime.exportAdapter(digest);
  }

  /** Only on Tinker: throws unless the key, the account and the model are all good. */
  describe(): Promise<{ contextTokens: number | null }> {
    const path = `/policy/models/${encodeURIComponent(agentOf(this.config.agent.model).model)}`;
    return this.runtime.call("GET", path, z.object({ contextTokens: z.int().nullable() }));
  }

  /** Only on Tinker: deletes the weights that a checkpoint names there. */
  async discard(digest: string): Promise<void> {
    const body = { checkpoint: digest };
    await this.runtime.withWeights(digest, () => this.runtime.call("POST", "/policy/discard", z.unknown(), body));
  }

  /** `reference` is the checkpoint that the KL penalty pulls towards. Steps count from 1. */
  async update(
    digest: string,
    trajectories: Trajectory[],
    { step = 1, reference, onProgress }: { step?: number; reference?: string; onProgress?: OnProgress } = {},
  ): Promise<AgentUpdate> {
    const { loss, klPenalty, maxGradNorm, maxRatio, agent } = this.config;
    const learningRate = learningRateAt(this.config, step);
    const body = {
      ...{ checkpoint: digest, trajectories, loss, learningRate, temperature: agent.temperature },
      ...{ reference, klPenalty, maxGradNorm, maxRatio },
    };
    const train = () => this.train("/policy/update", Updated, body, onProgress);
    const updated = await (reference ? this.runtime.withWeights(reference, train) : train());
    return { ...updated, metrics: { ...updated.metrics, learningRate } };
  }

  /** One step of SFT, counted from 1. */
  imitate(
    digest: string,
    demonstrations: Conversation[],
    step: number,
  ): Promise<AgentUpdate & { inputTokens: number }> {
    const { agent, episode, steps } = this.config;
    const body = {
      checkpoint: digest,
      demonstrations,
      learningRate: imitationRate(this.config, step),
      thinking: agent.thinking,
      maxContextTokens: episode.maxContextTokens,
      isLast: step === steps,
    };
    return this.train("/policy/imitate", Imitated, body);
  }

  private async train<T extends { checkpoint: string }>(
    path: string,
    reply: z.ZodType<T>,
    body: { checkpoint: string },
    onProgress?: OnProgress,
  ): Promise<Omit<T, "checkpoint"> & { digest: string }> {
    const { runtime } = this;
    const { checkpoint: digest, ...trained } = await runtime.withWeights(body.checkpoint, () =>
      runtime.callWatched("POST", path, reply, { body: { ...body, keepSeconds: this.keepSeconds }, onProgress }),
    );
    await runtime.storeWeights(digest);
    return { digest, ...trained };
  }
}
