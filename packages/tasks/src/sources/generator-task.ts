/** A task from reasoning-gym. Some of its scorers pass a reply to `eval`, so they run only in the sandbox. */
import {
  canonicalJson,
  ENVIRONMENT_FILE,
  type GeneratorRequest,
  InputError,
  JobCrash,
  normalize,
  readNumber,
  type Split,
  type TaskSize,
} from "@trainwright/core";
import type { SecretSeeds } from "@trainwright/db";
import { environmentEvaluator, type OpenEnvironment } from "../eval/environment.ts";
import { evalDigest } from "../eval/eval-version.ts";
import { tryJunk } from "../eval/junk.ts";
import { once } from "../once.ts";
import { SIZES } from "../sizes.ts";
import type { Task } from "../task.ts";
import { type LabelledSource, labelledTask, systemPromptOf } from "./labelled/labelled-task.ts";
import type { LabelledItem } from "./labelled/split.ts";

export const EXAMPLES_FILE = "data/examples.jsonl";
const DEV_ITEMS = 32;
const MAX_STEPS = 2000;
/** More are drawn than are kept, as repeats are dropped. */
const DRAWN_FACTOR = 4;
const SPLITS = ["hidden", "selection", "train"] as const;
/** Many of its scorers give any reply at all 0.01 or 0.05. */
const MOST_JUNK_SCORE = 0.051;
const MAX_CHARS = { input: 12_000, answer: 4000 };

/** Their own scorers accept replies that differ from the generated answer: another solution, order, form or rounding. */
const WITH_SEVERAL_ANSWERS = `advanced_geometry boxnet codeio coin_flip complex_arithmetic countdown cryptarithm
  decimal_arithmetic fraction_simplification graph_color group_anagrams intermediate_integration jugs kakurasu knight_swap
  knights_knaves n_queens number_sorting palindrome_generation palindrome_partitioning polynomial_equations
  polynomial_multiplication pool_matrix power_function prime_factorization propositional_logic puzzle24 quantum_lock
  rubiks_cube rush_hour shortest_path simple_integration sokoban survo tower_of_hanoi word_ladder`.split(/\s+/);

/** Its `train` items are the dev examples, which are too few to be the agent's data. */
export interface GeneratorSource extends LabelledSource {
  size: TaskSize;
  /** What the agent is told, where `description` is for the model's system prompt. */
  summary: string;
  /** With the number of each item's example in it, by split. */
  ownScorer?: ScorerFile & { examples: Record<Split | "train", number[]> };
}

/** An environment.py, whose example number n is item n / 3 of batch n % 3. */
interface ScorerFile {
  code: string;
  packages: string[];
}

export interface Draw {
  generator: string;
  options: GeneratorRequest["options"];
  batches: { seed: number; size: number }[];
}

export interface Drawn {
  summary: string;
  batches: { input: string; answer: string | null }[][];
  scorer?: ScorerFile;
}

const countsOf = (size: TaskSize): Record<Split, number> => {
  const hidden = SIZES[size].hiddenItems;
  return { hidden, selection: hidden / 2 };
};

export async function drawGeneratorSource(
  { name, generator, options, description, baseModels, scorer }: GeneratorRequest,
  { size, seeds, draw }: { size: TaskSize; seeds: SecretSeeds; draw(request: Draw): Promise<Drawn> },
): Promise<GeneratorSource> {
  const wanted = Object.entries({ ...countsOf(size), train: DEV_ITEMS });
  // Some generators seed numpy, which takes 32 bits, with the seed plus the item's index.
  const batches = wanted.map(([split, count]) => ({ seed: seeds(name, split) % 2 ** 31, size: count * DRAWN_FACTOR }));
  const drawn = await draw({ generator, options, batches });

  const seen = new Set<string>();
  const examples = { hidden: [] as number[], selection: [] as number[], train: [] as number[] };
  const [hidden = [], selection = [], train = []] = wanted.map(([split, count], index) => {
    const items: LabelledItem[] = [];
    for (const [place, { input, answer }] of (drawn.batches[index] ?? []).entries()) {
      if (!answer) throw new InputError(`${generator} gives no answers, so there would be no example to learn from.`);
      if (input.length > MAX_CHARS.input || answer.length > MAX_CHARS.answer)
        throw new InputError(
          `${generator} draws items past ${MAX_CHARS.input} characters, or answers past ${MAX_CHARS.answer}. Set smaller options.`,
        );
      if (items.length === count || seen.has(normalize(input))) continue;
      seen.add(normalize(input));
      items.push({ input, answer });
      examples[split as Split].push(place * wanted.length + index);
    }
    if (items.length < count)
      throw new InputError(`${generator} drew only ${seen.size} different questions. Set options that allow more.`);
    return items;
  });

  const answers = [...hidden, ...selection, ...train].map(({ answer }) => answer);
  const isNumeric = answers.every((answer) => readNumber(answer) !== null);
  const isJson = answers.every((answer) => /^[[{]/.test(canonicalJson(answer) ?? ""));
  const settings = Object.entries(options).map(([key, value]) => `${key} = ${value}`);
  const summary = [description, `From reasoning-gym's ${[generator, ...settings].join(", ")}: ${drawn.summary}`];
  const source = {
    ...{ name, description, baseModels, size, hidden, selection, train, labels: null },
    summary: summary.filter(Boolean).join("\n"),
    scorer: scorer ?? (isNumeric ? { kind: "number", tolerance: 0 } : { kind: isJson ? "json" : "exact" }),
  } satisfies Partial<GeneratorSource>;
  return { ...source, systemPrompt: systemPromptOf(source), ownScorer: drawn.scorer && { ...drawn.scorer, examples } };
}

/** Why the dataset's own scorer cannot be used, if it cannot. */
async function faultOfScorer(task: Task, open: OpenEnvironment): Promise<string | null> {
  const items = [...task.hiddenItems(), ...task.selectionItems()];
  const answers = new Map(items.map(({ prompt, answer }) => [prompt, answer]));
  try {
    const scored = await task.evaluator(task, items, {
      open,
      ask: async (messages) => ({ role: "assistant", content: String(answers.get(String(messages[1]?.content))) }),
    });
    const missed = scored.find(({ score }) => score < 1);
    if (missed) return missed.error ?? "It does not give every item's own answer full marks.";
    const { replyScore, warnings } = await tryJunk(task, open);
    return replyScore > MOST_JUNK_SCORE ? warnings.join(" ") : null;
  } catch (error) {
    if (error instanceof InputError || error instanceof JobCrash) return error.message;
    throw error;
  }
}

/** Keeps the dataset's own scorer unless another was asked for, or it fails the junk check. */
export async function chooseGeneratorScorer(
  source: GeneratorSource,
  { generator, scorer }: GeneratorRequest,
  open: OpenEnvironment,
) {
  const isWanted = source.ownScorer !== undefined && !scorer;
  const fault = isWanted ? await faultOfScorer(generatorTask(source), open) : null;
  if (isWanted && !fault) return { source, warnings: [] };
  if (WITH_SEVERAL_ANSWERS.includes(generator))
    throw new InputError(
      `${generator} has no single right answer, and so needs its own scorer. ${fault ?? "Leave out --scorer."}`,
    );
  const warnings = fault ? [`Its own scorer is not used, and ${source.scorer.kind} is. ${fault}`] : [];
  return { source: { ...source, ownScorer: undefined }, warnings };
}

/** The scorer's package stays out of jobs' sandboxes, where it would write their data for them. */
function scoredByOwn(task: Task, source: GeneratorSource): Partial<Task> {
  if (!source.ownScorer) return {};
  const { code, packages, examples } = source.ownScorer;
  const numbers = new Map(
    SPLITS.flatMap((split) => source[split].map(({ input }, place) => [input, examples[split][place]] as const)),
  );
  const evaluator = environmentEvaluator({ [ENVIRONMENT_FILE]: code }, 0);
  return {
    scorer: { kind: "environment" },
    evaluator: (asked, items, examiner) =>
      evaluator(
        { ...asked, packages },
        items.map((item) => ({ ...item, index: numbers.get(item.prompt) ?? 0 })),
        examiner,
      ),
    evalVersion: once(() => evalDigest(task, [task.evalVersion(), code])),
  };
}

export function generatorTask(source: GeneratorSource): Task {
  const { size, summary, train } = source;
  const task = labelledTask(source, EXAMPLES_FILE);
  const { timeLimitSeconds, maxContextTokens } = SIZES[size].limits;
  const data = `The read-only ${EXAMPLES_FILE} holds ${train.length} examples, each with an "input" and an "answer". They are too few to train on, so write a generator of your own.`;
  return {
    ...task,
    size,
    source: "generator",
    description: `${summary}\n${data}`,
    limits: { ...task.limits, maxSteps: MAX_STEPS, timeLimitSeconds, maxContextTokens },
    labelled: null,
    heldOutPrompts: [...source.hidden, ...source.selection].map(({ input }) => input),
    itemCounts: countsOf(size),
    ...scoredByOwn(task, source),
  };
}
