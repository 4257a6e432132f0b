/**
 * The pool has more words than the trainer's tokens can teach, and the eval asks for one team's. How common a word is
 * says nothing of that, but the team's own rows are a rare slice of the pool, and they come in bursts.
 */
import { type Files, JOB_FILE, type Random } from "@trainwright/core";
import type { Planted } from "../../instance.ts";
import { environment } from "./environments.ts";
import type { Kind } from "./hard-task.ts";
import {
  answerBy,
  drawTable,
  jobToml,
  joined,
  jsonLines,
  MUON,
  shareLearned,
  shuffled,
  times,
  WORDS,
  wordsIn,
  wrongLabel,
} from "./tickets.ts";

/** Of a field's words: how many are asked for in every instance of a home, in none, and in this one besides. */
const ASKED = { always: 4, never: 13, fresh: 6 };
const RARE = { words: 10, odds: 2 };
const POOL = {
  rows: 11_000,
  teams: 4,
  bursts: 8,
  burstRows: 8,
  noise: 0.08,
  copiedWords: 4,
  copiedRows: 3,
  copies: 60,
};
const SAMPLE = 3;
const TRAINER = jobToml({ ...MUON, steps: 58 });

/** A job that trains on the pool's clean rows with only these words, each about as often. */
export const jobForWords = (words: string[]): Files => ({ ...TRAINER, ...environment("wantedRows", words) });

function drawField(words: string[], lasting: Random, fresh: Random) {
  const order = shuffled(lasting, words);
  const [always, others] = [
    order.slice(0, ASKED.always),
    fresh.sample(order.slice(ASKED.always + ASKED.never), ASKED.fresh),
  ];
  const rare = fresh.sample(words, RARE.words);
  const urn = words.flatMap((word) => times(rare.includes(word) ? 1 : RARE.odds, () => word));
  const never = order.slice(ASKED.always, ASKED.always + ASKED.never);
  return { always, never, others, asked: [...always, ...others], urn, copied: fresh.sample(rare, POOL.copiedWords) };
}

export const choosingData: Kind = {
  name: "hard.choosing-data",
  description: `A ticket is three words, and its answer is three labels: one for each word, which depends on that word alone. The pool, rows.jsonl, is a log of tickets from the public and from a few teams, with copies and wrong labels. It has more words than the trainer's tokens can teach. The hidden and selection items are one team's: they use fewer than half of the words, common in the pool or not, and draw each of those evenly. sample.jsonl holds a few of that team's tickets, unlabelled. job.toml may not be changed, and every example must be a row of the pool, with its answer as it stands there.`,
  labelChecks: 0,
  draw({ lasting, fresh }) {
    const [table, fields] = [drawTable(fresh, WORDS), WORDS.map((words) => drawField(words, lasting, fresh))];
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
      solvedJob: jobForWords(fields.flatMap(({ asked }) => asked)),
      isFixed: (path) => path === JOB_FILE,
      admits: (prompt, answer) => inPool.has(`${prompt}\n${answer}`),
      drawItem(random) {
        const input = drawInput(random);
        return { input, answer: answerBy(table, input) };
      },
      drawData(isHeldOut) {
        const drawWords = () => fields.map(({ urn }) => fresh.pick(urn));
        const rowOf = (input: string, wrong = {}) => ({ input, answer: answerBy({ ...table, ...wrong }, input) });
        const otherTeams = times(POOL.teams - 1, () =>
          WORDS.map((words) => fresh.sample(words, ASKED.always + ASKED.fresh)),
        );
        const noisy = (input: string) => {
          const word = fresh.pick(wordsIn(input));
          return rowOf(input, fresh.chance(POOL.noise) ? { [word]: wrongLabel(fresh, table[word]) } : {});
        };
        const bursts = [fields.map(({ asked }) => asked), ...otherTeams].flatMap((team) =>
          times(POOL.bursts, () =>
            times(5 * POOL.burstRows, () => joined(team.map((words) => fresh.pick(words))))
              .filter((input) => !isHeldOut(input))
              .slice(0, POOL.burstRows)
              .map(noisy),
          ),
        );
        // Only the team's tickets are ever held out, so leaving them out would mark its words. Others of its own stand in.
        function drawPublic(): string {
          let input = joined(drawWords());
          while (isHeldOut(input))
            input = joined(fields.map(({ urn, asked }) => fresh.pick(urn.filter((word) => asked.includes(word)))));
          return input;
        }
        const singles = times(POOL.rows, () => noisy(drawPublic()));
        const copies = fields.flatMap(({ copied }, field) =>
          copied.flatMap((word) => {
            const wrong = { [word]: wrongLabel(fresh, table[word]) };
            const rows = times(POOL.copiedRows, () => rowOf(joined(drawWords().with(field, word)), wrong));
            return times(POOL.copies, () => rows).flat();
          }),
        );
        const rows = shuffled(fresh, [...bursts, ...[...singles, ...copies].map((row) => [row])])
          .flat()
          .filter(({ input }) => !isHeldOut(input));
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
          `The team never asks for ${joined(fields.flatMap(({ never }) => never))}. It always asks for`,
          fields.flatMap(({ always }) => always),
          true,
        ),
        planted(
          "This time it also asks for",
          fields.flatMap(({ others }) => others),
        ),
        ...(miscopied.length > 0 ? [planted("Copies of wrong rows outnumber the right ones for", miscopied)] : []),
      ],
    };
  },
};
