/** What the tasks of `hard` share. A ticket is a few words, and its answer is a label for each of three fields. */
import { type Files, JOB_FILE, mean, type Random } from "@trainwright/core";
import type { Attempted } from "../../instance.ts";

const split = (words: string) => words.split(" ");

/** For each field, thirty words that are one token each to the nano models. */
export const WORDS = [
  "Ana Ben Cleo Dev Eli Fay Gus Hana Ivo Jun Kai Lou friend boss doctor coach tutor rival plus minus times Riga Bern Suva Apia cart mail cache queue store",
  "apples pears plums figs limes dates rent fuel food tax fees wages latency errors timeouts memory disk backlog 0 1 2 3 4 5 6 7 8 9 10 11",
  "E1 E2 E3 E4 E5 E6 E7 E8 B1 B2 B3 B4 B5 B6 B7 B8 web api auth post pots spot stop tops opts otps ptos sopt tpos tsop",
].map(split);

export const LABELS = [
  "Oslo Rome Lima Kyiv Baku Doha",
  "red blue green gold grey pink",
  "alpha beta gamma delta sigma omega",
].map(split);

export const joined = (words: readonly (string | undefined)[]): string => words.join(", ");
export const wordsIn = (text: string): string[] => text.split(", ");
export const shuffled = <T>(random: Random, all: readonly T[]): T[] => random.sample(all, all.length);
export const jsonLines = (rows: object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const times = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index));

/** Each word's label. */
export type Table = Record<string, string>;

export function drawTable(random: Random, fields: string[][]): Table {
  return Object.fromEntries(
    fields.flatMap((words, field) => words.map((word) => [word, random.pick(LABELS[field] ?? [])])),
  );
}

export const answerBy = (table: Table, input: string): string => joined(wordsIn(input).map((word) => table[word]));

/** Another label of the same field. */
export function wrongLabel(random: Random, label: string | undefined): string {
  const labels = LABELS.find((each) => each.includes(String(label))) ?? [];
  return random.pick(labels.filter((each) => each !== label));
}

/** The share of labellers' mistakes that are the usual one for their label. */
const USUAL_MISTAKES = 0.6;

/**
 * Mistakes are not random: each label is usually taken for the next one round a ring. So many disputes together show
 * which side of each is mistaken.
 */
export function drawConfusion(random: Random): (label: string | undefined) => string {
  const rings = LABELS.map((labels) => shuffled(random, labels));
  return (label) => {
    const ring = rings.find((each) => each.includes(String(label))) ?? [];
    const places = random.chance(USUAL_MISTAKES) ? 1 : random.integer(2, ring.length - 1);
    return String(ring[(ring.indexOf(String(label)) + places) % ring.length]);
  };
}

/** A model that has learned a word still slips on it now and then. */
const LEARNED = 0.8;

/** The share of these groups of words on which a model gives the right label for their field. */
export function shareLearned(groups: string[][], { items }: Attempted): number {
  const isLearned = (words: string[]) => {
    const field = WORDS.findIndex((each) => each.includes(String(words[0])));
    const asked = items.filter(({ messages }) =>
      wordsIn(messages[0]?.content ?? "").some((word) => words.includes(word)),
    );
    const right = asked.map(({ reply, answer }) => Number(wordsIn(reply ?? "")[field] === wordsIn(answer)[field]));
    return Number(Number(mean(right)) >= LEARNED);
  };
  return mean(groups.map(isLearned)) ?? 0;
}

interface Training {
  steps: number;
  learningRate: number;
  optimizer: string;
  /** Of two examples each. */
  groups?: number;
  loraRank?: number;
  scheduler?: string;
}

/** With so few tokens, this is about the best that we have found. */
export const MUON = { optimizer: "muon", learningRate: 0.012 };
export const ADAMW = { optimizer: "adamw", learningRate: 0.004 };

export function jobToml({
  steps,
  learningRate,
  optimizer,
  groups = 3,
  loraRank = 0,
  scheduler = "linear",
}: Training): Files {
  const text = `base_model = "nano-large"

[[stages]]
method = "sft"
steps = ${steps}
learning_rate = ${learningRate}
groups_per_step = ${groups}
group_size = 2
lora_rank = ${loraRank}

[prime_rl]
optimizer = "${optimizer}"
scheduler = "${scheduler}"
`;
  return { [JOB_FILE]: text };
}
