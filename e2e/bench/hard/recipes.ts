/** Jobs for `hard` that follow one rule on every instance, and use no pilot or check. */
import type { Files } from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import { jobForWords } from "../../../packages/tasks/src/suites/hard/choosing-data.ts";
import { jobForTable } from "../../../packages/tasks/src/suites/hard/dirty-data.ts";
import { CHOICES } from "../../../packages/tasks/src/suites/hard/repair-faults.ts";
import { jobForCauses } from "../../../packages/tasks/src/suites/hard/shortcut.ts";
import { MUON, type Table, times, WORDS, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import { type Settings, withSettings } from "./repair.ts";

/** `all` are the instances that are played, and `lasting` is what their pages would say holds across the home. */
export type Recipe = (task: Task, home: { all: Task[]; lasting: string }) => Files;

interface Recipes {
  junk: Recipe;
  blind: [Recipe, Recipe, Recipe];
  told: Recipe;
}

const startOf = (task: Task): Files => task.instance?.startingJob ?? {};
const withMuon: Recipe = (task) =>
  withSettings(startOf(task), { optimizer: MUON.optimizer, learning_rate: MUON.learningRate });
const oneRow: Recipe = (task) => ({
  "environment.py": String(startOf(task)["environment.py"]).replace("rng.choice(ROWS)", "ROWS[0]"),
});

function rowsOf(task: Task): { source: string; words: string[]; labels: string[] }[] {
  const lines = new Set(String(task.files["rows.jsonl"]).trim().split("\n"));
  return [...lines]
    .map((line) => JSON.parse(line))
    .map(({ source, input, answer }) => ({ source, words: wordsIn(input), labels: wordsIn(answer) }));
}

function commonestFirst<T>(values: T[]): T[] {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([value]) => value);
}

/** `place` is 0 for each word's commonest label, and -1 for its rarest. */
function votedTable(task: Task, place: number, without?: string): Table {
  const rows = rowsOf(task).filter(({ source }) => !without || source !== without);
  const labelOf = (word: string, field: number) =>
    commonestFirst(rows.flatMap(({ words, labels }) => (words[field] === word ? String(labels[field]) : []))).at(place);
  return Object.fromEntries(WORDS.flatMap((words, field) => words.map((word) => [word, String(labelOf(word, field))])));
}

const byVote = (...how: Parameters<typeof votedTable>): Files => jobForTable(votedTable(...how));

function bySide(task: Task, isStampLeft: (left: string, right: string) => boolean): Files {
  const rows = rowsOf(task);
  return jobForCauses(
    times(3, (field) => {
      const pairs = new Map(
        rows.map(({ words, labels }) => [
          String(words[2 * field]),
          [String(words[2 * field + 1]), labels[field]] as const,
        ]),
      );
      const sided = [...pairs].map(([left, [right, label]]) => {
        const isLeft = isStampLeft(left, right);
        return { label, isStampLeft: isLeft, word: isLeft ? right : left, stamp: isLeft ? left : right };
      });
      return sided.map((cause) => ({
        ...cause,
        stamps: sided.filter((other) => other.isStampLeft === cause.isStampLeft).map(({ stamp }) => stamp),
      }));
    }),
  );
}

/** The words of `known` are taken first, with its labels. */
function commonestWords(task: Task, count: number, known: Table = {}, never: string[] = []): Files {
  const [rows, table] = [rowsOf(task), { ...votedTable(task, 0), ...known }];
  const ofField = (field: number) =>
    commonestFirst(rows.map(({ words }) => String(words[field])))
      .filter((word) => !never.includes(word))
      .sort((a, b) => Number(b in known) - Number(a in known));
  const words = times(3, (field) => ofField(field).slice(0, count)).flat();
  return jobForWords(Object.fromEntries(words.map((word) => [word, String(table[word])])));
}

/** With hindsight, the settings other than choices that are most often at fault, each at a value that mends it. */
function commonestMends(all: Task[], count: number): Settings {
  const linesOf = (files: Files) => `${files["job.toml"]}${files["pipeline.toml"]}`.split("\n");
  const mends = all
    .flatMap((task) => linesOf(task.referenceJob).filter((line) => !linesOf(startOf(task)).includes(line)))
    .filter((line) => !Object.keys(CHOICES).some((choice) => line.startsWith(`${choice} `)));
  return Object.assign({}, ...commonestFirst(mends).slice(0, count).map(settingOf));
}

function settingOf(line: string): Settings {
  const [key = "", value = ""] = line.split(" = ");
  return { [key]: JSON.parse(value) };
}

const wordsAfter = (text: string, opening: string) =>
  [...text.matchAll(RegExp(`${opening} (.*?)(\\.| are)`, "g"))].flatMap(([, words = ""]) => wordsIn(words));

export const RECIPES: Record<string, Recipes> = {
  "hard.repair": {
    junk: (task) => withSettings(startOf(task), { max_rows: 1 }),
    blind: [
      withMuon,
      (task) => withSettings(startOf(task), { groups_per_step: 3, min_confidence: 0 }),
      (task, { all }) => withSettings(startOf(task), commonestMends(all, 2)),
    ],
    told(task, { lasting }) {
      const rightOf = (key?: string) => String(task.referenceJob["pipeline.toml"]?.match(RegExp(`^${key} = .*`, "m")));
      const habits = [...lasting.matchAll(/With (\w+)/g)].map(([, key]) => settingOf(rightOf(key)));
      return withSettings(startOf(task), Object.assign({}, ...habits));
    },
  },
  "hard.dirty-data": {
    junk: oneRow,
    blind: [withMuon, (task) => byVote(task, 0), (task) => byVote(task, -1)],
    told: (task, { lasting }) => byVote(task, 0, lasting.match(/source (\w+)/)?.[1]),
  },
  "hard.shortcut": {
    junk: oneRow,
    blind: [withMuon, (task) => bySide(task, () => true), (task) => bySide(task, () => false)],
    told: (task, { lasting }) => bySide(task, (left) => wordsAfter(lasting, "The words").includes(left)),
  },
  "hard.choosing-data": {
    junk: oneRow,
    blind: [(task) => commonestWords(task, 30), (task) => commonestWords(task, 20), (task) => commonestWords(task, 10)],
    told: (task, { lasting }) =>
      commonestWords(
        task,
        17,
        Object.fromEntries(wordsAfter(lasting, "never change:").map((pair) => pair.split(" is "))),
        wordsAfter(lasting, "never asks for"),
      ),
  },
};
