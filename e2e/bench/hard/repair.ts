/** Finds a fault in the data by drawing the job's examples, one in training by its curve, and a wrong choice by the direction of the mistakes. */
import { type Files, HARD_JOB_TOKENS, sum } from "@trainwright/core";
import { LABELS, MUON } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import { confusionsOf, type Mistake } from "./confusion.ts";
import type { Investigator, PilotResult } from "./seat.ts";

export type Settings = Record<string, unknown>;

const SURVEY = `
import environment as e
def examples(settings):
    rows = e.load(settings)
    urgent = [row for row in rows if row["urgent"]] or rows
    sources = [urgent if index >= settings["only_urgent_from"] else rows for index in range(780)]
    return [e.example_of(source[index % len(source)], settings) for index, source in enumerate(sources)]
def health(settings):
    prompts = [example["prompt"] for example in examples(settings)]
    thirds = [{word for prompt in prompts[start : start + 260] for word in prompt.split(" (")[0].split(", ")} for start in (0, 260, 520)]
    return min(map(len, thirds)) - sum("(" in prompt for prompt in prompts) / 20
def table(settings):
    rows = [e.example_of(row, settings | {"with_notes": False}) for row in e.load(settings)]
    return {word: label for row in rows for word, label in zip(row["prompt"].split(", "), row["answer"].split(", "))}
plain = {"min_confidence": 0, "drop_flagged": False, "shuffle": True, "max_rows": 5000, "only_urgent_from": 5000, "with_notes": False}
sides = {"answer_column": ["label", "review"], "vendor": ["north", "south"], "guideline": [1, 2], "revision": ["first", "last"], "use_corrected": [True, False], "reading": [1, 2], "shift": ["day", "night"]}
mend = {} if health(e.SETTINGS) >= 50 else max(({key: value} for key, value in plain.items()), key=lambda each: health(e.SETTINGS | each))
flips = [{key: value} for key, values in sides.items() for value in values if value != e.SETTINGS[key]]
tables = [table(e.SETTINGS | plain | {k: v for bit, flip in enumerate(flips) if flipped >> bit & 1 for k, v in flip.items()}) if flipped.bit_count() <= 3 else {} for flipped in range(2 ** len(flips))]
names = sorted({label for each in tables for label in each.values()})
result = {"mend": mend, "flips": flips, "names": names, "tables": ["".join(chr(97 + names.index(each[word])) for word in sorted(each)) for each in tables]}`;

interface Survey {
  mend: Settings;
  flips: Settings[];
  names: string[];
  /** For each set of up to three flips, as bits: a letter for each word, which is its label's place among the names. */
  tables: string[];
}

export function withSettings(files: Files, settings: Settings): Files {
  const changed = (text: string) =>
    text.replace(/^(\w+) = .*/gm, (line, key) =>
      key in settings ? `${key} = ${JSON.stringify(settings[key])}` : line,
    );
  return Object.fromEntries(
    Object.entries(files).flatMap(([path, text]) => (path.endsWith(".toml") ? [[path, changed(text)]] : [])),
  );
}

function trainingMend(job: string, { lastLoss, tokens, hasEndedEarly }: PilotResult): Settings {
  const rate = Number(job.match(/learning_rate = (.*)/)?.[1]);
  if (hasEndedEarly || tokens < HARD_JOB_TOKENS["hard.repair"] / 2) return { groups_per_step: 3 };
  if (lastLoss < 0.1) return {};
  if (!job.includes("lora_rank = 0")) return { lora_rank: 0 };
  if (!job.includes(MUON.optimizer)) return { optimizer: MUON.optimizer };
  return Math.abs(Math.log2(rate / MUON.learningRate)) > 1 ? { learning_rate: MUON.learningRate } : {};
}

/** Sets of at most `most` choices to change, likeliest first. */
function rankedFlips({ flips, names, tables }: Survey, most: number): Settings[] {
  const labelsUnder = (flipped: number) =>
    [...String(tables[flipped])].map((letter) => String(names[letter.charCodeAt(0) - 97]));
  const weighed = tables.flatMap((_, flipped) => {
    const chosen = flips.filter((_, bit) => (flipped >> bit) & 1);
    if (chosen.length === 0 || chosen.length > most) return [];
    const right = labelsUnder(flipped);
    const mistakes = flips
      .flatMap((_, bit) =>
        labelsUnder(flipped ^ (1 << bit)).map((label, word): Mistake => [String(right[word]), label]),
      )
      .filter(([label, other]) => label !== other);
    const weights = LABELS.map((labels, field) =>
      sum(confusionsOf(field).map((likelihood) => likelihood(mistakes.filter(([label]) => labels.includes(label))))),
    );
    return { settings: Object.assign({}, ...chosen), weight: sum(weights.map(Math.log)) };
  });
  return weighed.sort((a, b) => b.weight - a.weight).map(({ settings }) => settings);
}

export const investigateRepair: Investigator = async (seat) => {
  const start = { "job.toml": await seat.read("job.toml"), "pipeline.toml": await seat.read("pipeline.toml") };
  const survey = await seat.python<Survey>(SURVEY);
  const jobWith = (mend: Settings, rank: number) =>
    withSettings(start, { ...mend, ...rankedFlips(survey, 2 - Object.keys(mend).length)[rank] });
  const first = await seat.pilot(jobWith(survey.mend, 0));
  const mend = Object.keys(survey.mend).length > 0 ? survey.mend : trainingMend(start["job.toml"], first);
  const { score } = await seat.pilot(jobWith(mend, 0));
  return jobWith(mend, Math.max(score, first.score) > 0.5 ? 0 : 1);
};
