/** A playbook that holds items has learned the eval, and not the work. It would also carry a user's data wherever it goes. */
import { type StoredRun, type Tx, withTaskNames } from "@trainwright/db";
import { loadForRun, type Task } from "@trainwright/tasks";

/** An item with fewer words than the least is ordinary language. Of a long one, a run of the most is a quote. */
const QUOTE_WORDS = { least: 3, most: 8 };

const wordsIn = (text: string): string[] =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .match(/\p{Ideographic}|[\p{L}\p{M}\p{N}]+/gu) ?? [];

function quotes(text: string, items: readonly string[][]): boolean {
  const written = ` ${wordsIn(text).join(" ")} `;
  const used = new Set(written.split(" "));
  return items.some((words) => {
    const length = Math.max(QUOTE_WORDS.least, Math.min(QUOTE_WORDS.most, words.length));
    return words.some(
      (word, start) =>
        start + length <= words.length &&
        used.has(word) &&
        written.includes(` ${words.slice(start, start + length).join(" ")} `),
    );
  });
}

function inputsOf(task: Task): string[] {
  const lines = Object.entries(task.files).flatMap(([path, text]) => (path.endsWith(".jsonl") ? text.split("\n") : []));
  const rows: { input: string }[] = lines.filter(Boolean).map((line) => JSON.parse(line));
  const items = [...task.devItems(), ...task.selectionItems(), ...task.hiddenItems()];
  return [...items.map(({ prompt }) => prompt), ...rows.map(({ input }) => input)];
}

/** For the items of the tasks and instances that the open step played, in any split. */
export async function quoteFinder(
  db: Tx,
  { id: runId, config, stepsDone }: StoredRun,
): Promise<(text: string) => boolean> {
  const groups = await db.group.findMany({ where: { runId, step: stepsDone + 1 }, distinct: ["taskId", "instance"] });
  const inputs = new Set<string>();
  for (const { task, instance } of await withTaskNames(db, groups)) {
    for (const input of inputsOf(await loadForRun(db, task, config, { instance, split: "hidden" }))) inputs.add(input);
  }
  const items = [...inputs].map(wordsIn);
  return (text) => quotes(text, items);
}
