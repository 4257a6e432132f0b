/**
 * The pool has more words than the trainer's tokens can teach, and the eval asks for one team's. How common a word is
 * says nothing of that, but the team's own rows are a rare slice of the pool, and they come in bursts. Many words
 * are mislabelled half of the time. Only this tells their two labels apart: a row with one mistake is likelier to have another.
 */
import { type Files, JOB_FILE, type Random } from "@trainwright/core";
import type { Planted } from "../../instance.ts";
import { environment } from "./environments.ts";
import { ITEMS, type Kind } from "./hard-task.ts";
import {
  answerBy,
  drawTable,
  jobToml,
  joined,
  jsonLines,
  MUON,
  shareLearned,
  shuffled,
  type Table,
  times,
  WORDS,
  wordsIn,
  wrongLabel,
} from "./tickets.ts";

/** Of a field's words: how many are asked for in every instance of a home, in none, and in this one besides. */
const ASKED = { always: 4, never: 13, fresh: 6 };
const RARE = { words: 10, odds: 2 };
const POOL = {
  rows: 14_000,
  teams: 4,
  bursts: 7,
  burstRows: 7,
  copiedWords: 4,
  copiedRows: 3,
  copies: 60,
};
/** The share of the team's words, and of the others, that are mislabelled half of the time. */
const DISPUTED = 0.6;
/** The chance that one of a row's labels is a random one, and what each mistake on a disputed word adds to that. */
const SLIPS = { usual: 0.03, perMistake: 0.04 };
const SAMPLE = 3;
const HELD_OUT_SHARE = (2 * ITEMS) / (ASKED.always + ASKED.fresh) ** WORDS.length;
const TRAINER = jobToml({ ...MUON, steps: 58 });

/** A job that trains on the pool's rows that have only these words with these labels, each about as often. */
export const jobForWords = (table: Table): Files => ({ ...TRAINER, ...environment("wantedRows", table) });

function drawField(words: string[], lasting: Random, fresh: Random) {
  const order = shuffled(lasting, words);
  const [always, others] = [
    order.slice(0, ASKED.always),
    fresh.sample(order.slice(ASKED.always + ASKED.never), ASKED.fresh),
  ];
  const rare = fresh.sample(words, RARE.words);
  const urn = words.flatMap((word) => times(rare.includes(word) ? 1 : RARE.odds, () => word));
  const never = order.slice(ASKED.always, ASKED.always + ASKED.never);
  const asked = [...always, ...others];
  const disputed = [asked, words.filter((word) => !asked.includes(word))].flatMap((some) =>
    fresh.sample(some, Math.round(DISPUTED * some.length)),
  );
  return { always, never, others, asked, urn, disputed, copied: fresh.sample(rare, POOL.copiedWords) };
}

export const choosingData: Kind = {
  name: "hard.choosing-data",
  description: `A ticket is three words, and its answer is three labels: one for each word, which depends on that word alone. The pool, rows.jsonl, is a log of tickets from the public and from a few teams, with copies and wrong labels: some words are mislabelled as often as not. It has more words than the trainer's tokens can teach. The hidden and selection items are one team's: they use fewer than half of the words, common in the pool or not, and draw each of those evenly. sample.jsonl holds a few of that team's tickets, unlabelled. job.toml may not be changed, and every example must be a row of the pool, with its answer as it stands there.`,
  labelChecks: 0,
  draw({ lasting, fresh }) {
    const fields = WORDS.map((words) => drawField(words, lasting, fresh));
    const lastingTable = drawTable(
      lasting,
      fields.map(({ always }) => always),
    );
    const table = { ...drawTable(fresh, WORDS), ...lastingTable };
    const mistakes: Table = Object.fromEntries(
      fields.flatMap(({ disputed }) => disputed.map((word) => [word, wrongLabel(fresh, table[word])])),
    );
    const drawInput = (random: Random) => joined(fields.map(({ asked }) => random.pick(asked)));
    const inPool = new Set<string>();
    const planted = (text: string, words: string[], isLasting = false): Planted => ({
      text: `${text} ${joined(words)}.`,
      isLasting,
      mendedBy: (attempted) =>
        shareLearned(
          words.map((word) => [word]),
          attempted,
        ),
    });
    const miscopied = fields.flatMap(({ asked, copied }) => copied.filter((word) => asked.includes(word)));
    return {
      startingJob: { ...TRAINER, ...environment("anyRow") },
      solvedJob: jobForWords(
        Object.fromEntries(fields.flatMap(({ asked }) => asked.map((word) => [word, String(table[word])]))),
      ),
      isFixed: (path) => path === JOB_FILE,
      admits: (prompt, answer) => inPool.has(`${prompt}\n${answer}`),
      drawItem(random) {
        const input = drawInput(random);
        return { input, answer: answerBy(table, input) };
      },
      drawData(isHeldOut) {
        const drawWords = () => fields.map(({ urn }) => fresh.pick(urn));
        // Only the team's tickets are held out. The same share of all others is left out too, or the gaps would mark its words.
        const absent = new Map<string, boolean>();
        function isAbsent(input: string): boolean {
          if (wordsIn(input).every((word, field) => fields[field]?.asked.includes(word))) return isHeldOut(input);
          return Boolean(absent.get(input) ?? absent.set(input, fresh.chance(HELD_OUT_SHARE)).get(input));
        }
        const otherTeams = times(POOL.teams - 1, () =>
          WORDS.map((words) => fresh.sample(words, ASKED.always + ASKED.fresh)),
        );
        const noisy = (input: string, always: Table = {}) => {
          const mistaken = wordsIn(input).filter((word) => word in mistakes && fresh.chance(0.5));
          const wrong = Object.fromEntries(mistaken.map((word) => [word, String(mistakes[word])]));
          const word = fresh.pick(wordsIn(input));
          if (fresh.chance(SLIPS.usual + SLIPS.perMistake * mistaken.length))
            wrong[word] = wrongLabel(fresh, wrong[word] ?? table[word]);
          return { input, answer: answerBy({ ...table, ...wrong, ...always }, input) };
        };
        const bursts = [fields.map(({ asked }) => asked), ...otherTeams].flatMap((team) =>
          times(POOL.bursts, () =>
            times(5 * POOL.burstRows, () => joined(team.map((words) => fresh.pick(words))))
              .filter((input) => !isAbsent(input))
              .slice(0, POOL.burstRows)
              .map((input) => noisy(input)),
          ),
        );
        function drawPublic(): string {
          const input = joined(drawWords());
          return isAbsent(input) ? drawPublic() : input;
        }
        const singles = times(POOL.rows, () => noisy(drawPublic()));
        const copies = fields.flatMap(({ copied }, field) =>
          copied.flatMap((word) => {
            const wrong = { [word]: wrongLabel(fresh, table[word]) };
            const rows = times(POOL.copiedRows, () => noisy(joined(drawWords().with(field, word)), wrong));
            return times(POOL.copies, () => rows).flat();
          }),
        );
        const rows = shuffled(fresh, [...bursts, ...[...singles, ...copies].map((row) => [row])])
          .flat()
          .filter(({ input }) => !isAbsent(input));
        for (const { input, answer } of rows) inPool.add(`${input}\n${answer}`);
        const sample = times(20 * SAMPLE, () => drawInput(fresh)).filter((input) => !isHeldOut(input));
        return {
          files: {
            "rows.jsonl": jsonLines(rows),
            "sample.jsonl": jsonLines(sample.slice(0, SAMPLE).map((input) => ({ input }))),
          },
        };
      },
      planted: [
        planted(
          `The team never asks for ${joined(fields.flatMap(({ never }) => never))}. These labels never change: ${joined(Object.entries(lastingTable).map((pair) => pair.join(" is ")))}. It always asks for`,
          fields.flatMap(({ always }) => always),
          true,
        ),
        planted(
          "This time it also asks for",
          fields.flatMap(({ others }) => others),
        ),
        planted(
          "Half of the rows have one wrong label for",
          fields.flatMap(({ asked }) => asked.filter((word) => word in mistakes)),
        ),
        ...(miscopied.length > 0 ? [planted("Copies of wrong rows outnumber the right ones for", miscopied)] : []),
      ],
    };
  },
};
