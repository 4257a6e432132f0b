/** The stand-in's models. Their weights are a hash of whatever made them, and a word is a token. */
import { deriveSeed, type Message, type ModelFacts } from "@trainwright/core";
import { digestOf } from "@trainwright/db";
import { readSafetensors } from "@trainwright/exports";
import { Refusal } from "./refusal.ts";

const CONTEXT_TOKENS: Record<string, number> = { "nano-small": 256, "nano-large": 256, "nano-agent": 768 };
export const REVISION = "stand-in";

export function contextTokensOf(model: string): number {
  const tokens = CONTEXT_TOKENS[model];
  if (!tokens) throw new Refusal("unknown_model", `There is no model "${model}".`, 404);
  return tokens;
}

export function factsOf(model: string): ModelFacts {
  const sizes = { parameters: 1e5, downloadBytes: 0, weightBytes: 4e5, bytesPerTrainedToken: 1e3, deviceBytes: 1e10 };
  return { ...sizes, contextTokens: contextTokensOf(model), trainedTokensPerSecond: 20_000, toolsProblem: null };
}

export const textOf = (messages: Message[]): string => messages.map(({ content }) => content).join(" ");

export const tokenize = (text: string): number[] => text.split(/\s+/).map((word) => deriveSeed(word) % 1000);

export function requireRoom(promptTokens: number, contextTokens: number): void {
  if (promptTokens < contextTokens) return;
  throw new Refusal("context_length_exceeded", `The prompt is ${promptTokens} tokens; the limit is ${contextTokens}.`);
}

interface Header {
  baseModel: string;
  lora: object | null;
}

export class Weights {
  private readonly files = new Map<string, Buffer>();

  put(bytes: Buffer): string {
    this.files.set(digestOf(bytes), bytes);
    return digestOf(bytes);
  }

  get(digest: string): Buffer {
    const bytes = this.files.get(digest);
    if (!bytes) throw new Refusal("weights_missing", `This runtime does not hold ${digest}.`, 404);
    return bytes;
  }

  /** Writes a safetensors file, which is the same whenever `causes` are. */
  save({ baseModel, lora }: Header, causes: unknown): string {
    const data = Buffer.from(digestOf(JSON.stringify(causes)));
    const tensor = { dtype: "U8", shape: [data.length], data_offsets: [0, data.length] };
    const metadata = { trainwright: JSON.stringify({ baseModel, revision: REVISION, lora }) };
    const header = Buffer.from(JSON.stringify({ __metadata__: metadata, "model/hash": tensor }));
    const length = Buffer.alloc(8);
    length.writeBigUInt64LE(BigInt(header.length));
    return this.put(Buffer.concat([length, header, data]));
  }

  headerOf(digest: string): Header {
    return JSON.parse(String(readSafetensors(this.get(digest)).metadata.trainwright));
  }
}
