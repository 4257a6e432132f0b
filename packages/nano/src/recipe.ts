import { createHash } from "node:crypto";
import type { Sandbox } from "@trainwright/harness";
import { NANO_WORDS } from "@trainwright/tasks";
import { agentDemonstrator } from "./agent-demonstrations.ts";
import { baseDemonstration } from "./base-demonstrations.ts";
import type { Transcript } from "./transcript.ts";

const FINGERPRINTED_TRANSCRIPTS = 200;

/** What apps/runtime/nano/pretrain.py needs to know, besides the transcripts. */
interface Pretraining {
  width: number;
  layers: number;
  tiedHead: boolean;
  contextTokens: number;
  steps: number;
  batchSize: number;
  learningRate: number;
  /** Text is cut into whole tokens around matches of `isolate`, and after matches of `splitAfter`. */
  isolate: string;
  splitAfter: string;
}

export interface Recipe {
  name: string;
  pretraining: Pretraining;
  transcriptCount: number;
  transcript(index: number): Transcript | Promise<Transcript>;
}

const BASE = {
  tiedHead: true,
  contextTokens: 256,
  batchSize: 32,
  isolate: `\\b(?:${[...NANO_WORDS.kinds.flat(), ...NANO_WORDS.others].join("|")}|[${NANO_WORDS.letters}]{4}|\\d+)\\b`,
  splitAfter: "\\n",
};

export function recipes(sandbox: Sandbox): Recipe[] {
  return [
    {
      name: "nano-small",
      pretraining: { ...BASE, width: 32, layers: 2, steps: 4000, learningRate: 5e-3 },
      transcriptCount: 60_000,
      transcript: (index) => baseDemonstration("nano-small", index),
    },
    {
      name: "nano-large",
      pretraining: { ...BASE, width: 64, layers: 3, steps: 4000, learningRate: 3e-3 },
      transcriptCount: 60_000,
      transcript: (index) => baseDemonstration("nano-large", index),
    },
    {
      name: "nano-agent",
      pretraining: {
        width: 96,
        layers: 2,
        tiedHead: false,
        contextTokens: 768,
        steps: 1500,
        batchSize: 32,
        learningRate: 1e-2,
        isolate: "(?<=: )\\d\\.\\d\\d",
        splitAfter: '\\n+|(?:\\\\n)+|"content": "',
      },
      transcriptCount: 12_000,
      transcript: agentDemonstrator(sandbox),
    },
  ];
}

export async function transcriptsOf(recipe: Recipe, count = recipe.transcriptCount): Promise<Transcript[]> {
  const transcripts: Transcript[] = [];
  for (let index = 0; index < count; index++) transcripts.push(await recipe.transcript(index));
  return transcripts;
}

/** Changes when the prompt, tools, tasks or recipe do. It is stored beside the weights, to detect stale ones. */
export async function fingerprintOf(recipe: Recipe): Promise<string> {
  const sample = await transcriptsOf(recipe, FINGERPRINTED_TRANSCRIPTS);
  const content = JSON.stringify([recipe.pretraining, recipe.transcriptCount, sample]);
  return createHash("sha256").update(content).digest("hex");
}
