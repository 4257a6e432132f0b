/** Makes a task with instances out of a kind of problem. */
import { type Files, HARD_JOB_TOKENS, Random, type Split } from "@trainwright/core";
import type { SecretSeeds } from "@trainwright/db";
import { evalDigest } from "../../eval/eval-version.ts";
import { answerKeyEvaluator } from "../../eval/evaluator.ts";
import type { Item } from "../../family.ts";
import type { Instance } from "../../instance.ts";
import { once } from "../../once.ts";
import { SIZES } from "../../sizes.ts";
import type { Task } from "../../task.ts";

export const ITEMS = 200;
const DEV_ITEMS = 2;
const MODEL = `The model is tiny, and knows no English. To it each word and each label is one token, and so is the ", " between them. Any other text costs a token a character.`;
/** No secret goes into the instance for practice, so its files may be shown to anyone. */
const PRACTICE: SecretSeeds = () => 0;

export interface Solved {
  input: string;
  answer: string;
}

export interface Draws {
  /** The same stream for every instance in a home. */
  lasting: Random;
  fresh: Random;
  /** Goes up by one from each instance to the next, from a place that is the home's secret. */
  turn: number;
}

export interface Problem extends Omit<Instance, "number" | "labelChecks" | "rightLabelOf"> {
  solvedJob: Files;
  drawItem(random: Random, split: Split): Solved;
  /** `isHeldOut` tells the inputs that no file may hold. `checkable` has the right answers, by the id of a row. */
  drawData(isHeldOut: (input: string) => boolean): { files: Files; checkable?: Solved[] };
}

export interface Kind {
  name: keyof typeof HARD_JOB_TOKENS;
  /** The same for every instance. */
  description: string;
  labelChecks: number;
  draw(draws: Draws): Problem;
}

function drawInstance(kind: Kind, seeds: SecretSeeds, number: number, draw?: number) {
  const streamOf = (...purpose: string[]) => new Random(seeds(kind.name, ...purpose), ...purpose);
  const { solvedJob, drawItem, drawData, ...rules } = kind.draw({
    lasting: streamOf("lasting"),
    fresh: streamOf(`instance ${number}`),
    turn: seeds(kind.name, "turn") + number,
  });
  const heldOut = new Set<string>();
  function drawItems(split: Split): Item[] {
    const [random, items] = [streamOf(`instance ${number}`, split, `draw ${draw ?? ""}`), [] as Solved[]];
    while (items.length < ITEMS) {
      const item = drawItem(random, split);
      if (!heldOut.has(item.input)) items.push(item);
      heldOut.add(item.input);
    }
    return items.map(({ input, answer }) => ({ prompt: input, answer, callTool: () => "" }));
  }
  const [hidden, selection] = [drawItems("hidden"), drawItems("selection")];
  const { files, checkable = [] } = drawData((input) => heldOut.has(input));
  const instance: Instance = { ...rules, number, labelChecks: kind.labelChecks, rightLabelOf: (id) => checkable[id] };
  return { hidden, selection, files, solvedJob, instance };
}

/** An episode loads its instance again at every turn, and drawing one can take a third of a second. */
const recent = new Map<string, ReturnType<typeof drawInstance>>();
const MOST_RECENT = 16;

function recentInstance(kind: Kind, seeds: SecretSeeds, number: number, draw?: number) {
  const key = JSON.stringify([kind.name, seeds(kind.name, "lasting"), number, draw]);
  const drawn = recent.get(key) ?? drawInstance(kind, seeds, number, draw);
  recent.delete(key);
  recent.set(key, drawn);
  if (recent.size > MOST_RECENT) recent.delete(String(recent.keys().next().value));
  return drawn;
}

/** Nothing is drawn until it is read, as every command lists the tasks. */
export function hardTask(kind: Kind, seeds = PRACTICE, number = 0, draw?: number): Task {
  const [{ name }, description] = [kind, `${kind.description}\n${MODEL}`];
  const drawn = once(() => recentInstance(kind, seeds, number, draw));
  const task: Task = {
    ...{ name, family: name, size: "nano", description, vocabulary: {}, systemPrompt: "", tools: [], thinking: false },
    limits: {
      ...SIZES.nano.limits,
      ...{
        baseModels: ["nano-large"],
        allowSft: true,
        maxSteps: 400,
        maxTurns: 1,
        maxTokens: 8,
        timeLimitSeconds: 600,
      },
      maxJobTokens: HARD_JOB_TOKENS[name],
    },
    scorer: { kind: "exact" },
    evaluator: answerKeyEvaluator({ kind: "exact" }),
    labelled: null,
    get files() {
      return drawn().files;
    },
    get referenceJob() {
      return drawn().solvedJob;
    },
    get instance() {
      return drawn().instance;
    },
    instanceOf: (...which) => hardTask(kind, ...which),
    // A solved item would hold some of an instance's facts, so only the one for practice shows any.
    devItems: () => (seeds === PRACTICE ? drawn().selection.slice(0, DEV_ITEMS) : []),
    devExamples: () => task.devItems().map(({ prompt, answer }) => ({ prompt, calls: [], answer })),
    itemCounts: { hidden: ITEMS, selection: ITEMS },
    hiddenItems: () => drawn().hidden,
    selectionItems: () => drawn().selection,
    // The jobs and the data count too, as a stored scale is reused while this stays the same.
    evalVersion: once(() =>
      evalDigest(task, [drawn().hidden, task.files, drawn().instance.startingJob, task.referenceJob, task.limits]),
    ),
  };
  return task;
}
