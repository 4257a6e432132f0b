/** The reasoning-gym tasks of the suite `real`. Each home draws their items once, from its own secret. */
import { type GeneratorRequest, InputError, suiteOf } from "@trainwright/core";
import { saveDataset, secretSeeds, type Tx } from "@trainwright/db";
import { type Draw, type Drawn, drawGeneratorSource, generatorTask } from "../sources/generator-task.ts";
import { describeTask, type Task } from "../task.ts";

const baseModels = suiteOf({ suite: "real", suiteVersion: 1 })?.baseModels ?? [];

interface Recipe extends Pick<GeneratorRequest, "name" | "generator" | "options"> {
  /** Leaves out the items that junk would get right. The agent is told the `rule`. */
  only?: { rule: string; keeps(item: Drawn["batches"][number][number]): boolean };
}

const RECIPES: Recipe[] = [
  { name: "real.chain-sum", generator: "chain_sum", options: { max_terms: 3, max_digits: 1 } },
  { name: "real.number-sequence", generator: "number_sequence", options: { max_terms: 5, max_complexity: 1 } },
  { name: "real.spell-backward", generator: "spell_backward", options: { min_word_len: 3, max_word_len: 3 } },
  {
    name: "real.next-number",
    generator: "number_sequence",
    options: { max_terms: 5, max_complexity: 1 },
    // A fifth of this generator's sequences have settled, so that a copy of the last term is right.
    only: {
      rule: "The answer is never the same as the last term shown.",
      keeps: ({ input, answer }) => !input.endsWith(`, ${answer}, ?`),
    },
  },
  { name: "real.reverse-words", generator: "word_sequence_reversal", options: { min_words: 4, max_words: 6 } },
];

/** These stand in lists and estimates until the items are drawn. A stored task of the same name then takes over. */
export const UNDRAWN_TASKS: Task[] = RECIPES.map(({ name, generator }) => {
  function undrawn(): never {
    throw new InputError(`${name} has no items yet. They are drawn when a run first plays it.`);
  }
  const empty = { train: [], selection: [], hidden: [], labels: null, description: "", systemPrompt: "" };
  const task = generatorTask({ ...empty, name, baseModels, size: "small", summary: "", scorer: { kind: "exact" } });
  return { ...task, description: `From reasoning-gym's ${generator}.`, hiddenItems: undrawn, selectionItems: undrawn };
});

function narrowed(drawn: Drawn, { only }: Recipe): Drawn {
  if (!only) return drawn;
  return { summary: `${drawn.summary}\n${only.rule}`, batches: drawn.batches.map((batch) => batch.filter(only.keeps)) };
}

export async function drawSuiteTasks(db: Tx, names: string[], draw: (request: Draw) => Promise<Drawn>): Promise<void> {
  for (const recipe of RECIPES.filter(({ name }) => names.includes(name))) {
    const { name } = recipe;
    if (await db.dataset.count({ where: { taskId: name } })) continue;
    const drawn = await drawGeneratorSource(
      { ...recipe, baseModels, description: "" },
      { size: "small", seeds: await secretSeeds(db), draw: async (request) => narrowed(await draw(request), recipe) },
    );
    // A suite's scorers are part of its version.
    const source = { ...drawn, ownScorer: undefined };
    const summary = describeTask(generatorTask(source));
    await saveDataset(db, { name, kind: "generator", source: JSON.stringify(source) }, [summary]);
  }
}
