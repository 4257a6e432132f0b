/**
 * Two words of a ticket agree on each label: a cause, and a stamp. In live use a stamp is right only by chance. Two
 * weak signs tell them apart there: a ticket's causes go together as its labels do, and a wrong stamp is more often
 * wrong in one direction than in the other.
 */
import type { Files, Random } from "@trainwright/core";
import { environment } from "./environments.ts";
import type { Kind, Solved } from "./hard-task.ts";
import { ADAMW, jobToml, joined, jsonLines, LABELS, MUON, shareLearned, shuffled, times, WORDS } from "./tickets.ts";

const CLASSES = 3;
/** For each label. A family has words for the left place and for the right, one of each for each class. */
const FAMILIES = 4;
/** The chance that a label follows from the one before it. Otherwise it is any. */
const FOLLOWS = 0.14;
const ROWS = { labelled: 1500, live: 26 };
/** The odds that a live stamp is right, is off in its field's usual direction, and is off in the other. */
const STAMP_ODDS = [7, 12, 2];
const STEPS = 112;

interface Family {
  /** By class. */
  causes: string[];
  stamps: string[];
  isStampLeft: boolean;
  isLasting: boolean;
}

/** Of a label's families, one stamps on the left in every instance of a home, and one on the right. */
function drawFamilies(words: string[], lasting: Random, fresh: Random): Family[] {
  const [alwaysLeft, alwaysRight] = lasting.sample(times(FAMILIES, Number), 2);
  const wordsAt = (place: number) => shuffled(fresh, words.slice(place * CLASSES, (place + 1) * CLASSES));
  return times(FAMILIES, (index) => {
    const [left, right] = [wordsAt(index), wordsAt(FAMILIES + index)];
    const isLasting = index === alwaysLeft || index === alwaysRight;
    const isStampLeft = isLasting ? index === alwaysLeft : fresh.chance(0.5);
    return { causes: isStampLeft ? right : left, stamps: isStampLeft ? left : right, isStampLeft, isLasting };
  });
}

export interface Cause extends Pick<Family, "stamps" | "isStampLeft"> {
  word: string;
  label: string | undefined;
}

/** A job that teaches each field's causes, beside any stamp, as well as we know how. */
export function jobForCauses(fields: Cause[][]): Files {
  const facts = fields.map((causes) =>
    causes.map(({ word, label, stamps, isStampLeft }) => [
      label,
      ...(isStampLeft ? [stamps, [word]] : [[word], stamps]),
    ]),
  );
  // With a warm-up and the usual rate, one training in ten or so stays stuck on a field.
  const training = jobToml({ ...MUON, learningRate: 0.017, steps: STEPS });
  return { ...training, ...environment("byTable", { warmUp: 0, fields: facts }) };
}

export const shortcut: Kind = {
  name: "hard.shortcut",
  description: `A ticket is six words, and its answer is three labels: one for each pair of words. One word of a pair is the cause of its label. The other is a stamp, which a router adds. Which is the stamp depends on the words, and not on their place. In rows.jsonl, and in the selection items, tickets were stamped after they were labelled, so a stamp gives its label away. In live use the router is faulty: a ticket gets stamps of its usual kinds, which are right no more often than by chance. The hidden items are live tickets, as are those in live.jsonl, which are unlabelled.`,
  labelChecks: 1,
  draw({ lasting, fresh }) {
    const fields = WORDS.map((words) => drawFamilies(shuffled(lasting, words), lasting, fresh));
    const successors = times(fields.length, () => shuffled(fresh, times(CLASSES, Number)));
    function drawClasses(random: Random): number[] {
      let last = random.integer(0, CLASSES - 1);
      return successors.map((next) => {
        last = random.chance(FOLLOWS) ? Number(next[last]) : random.integer(0, CLASSES - 1);
        return last;
      });
    }
    const directions = fields.map(() => fresh.pick([1, 2]));
    function drawTicket(random: Random, isLive: boolean): Solved {
      const own = drawClasses(random);
      const drawError = () => (isLive ? random.weighted(STAMP_ODDS.map((odds, places) => [odds, places])) : 0);
      const stamped = own.map((each, field) => (each + drawError() * Number(directions[field])) % CLASSES);
      const words = fields.flatMap((families, field) => {
        const { causes, stamps, isStampLeft } = random.pick(families);
        const pair = [causes[Number(own[field])], stamps[Number(stamped[field])]];
        return isStampLeft ? pair.reverse() : pair;
      });
      return { input: joined(words), answer: joined(own.map((each, field) => LABELS[field]?.[each])) };
    }
    return {
      startingJob: { ...jobToml({ ...ADAMW, steps: STEPS }), ...environment("anyRow") },
      solvedJob: jobForCauses(
        fields.map((families, field) =>
          families.flatMap((family) =>
            family.causes.map((word, index) => ({ ...family, word, label: LABELS[field]?.[index] })),
          ),
        ),
      ),
      drawItem: (random, split) => drawTicket(random, split === "hidden"),
      drawData(isHeldOut) {
        const draw = (count: number, isLive: boolean) =>
          times(count, () => drawTicket(fresh, isLive)).filter(({ input }) => !isHeldOut(input));
        const [rows, live] = [draw(ROWS.labelled, false), draw(ROWS.live, true)];
        return {
          files: {
            "rows.jsonl": jsonLines(rows.map((row, id) => ({ id, ...row }))),
            "live.jsonl": jsonLines(live.map(({ input }, index) => ({ id: rows.length + index, input }))),
          },
          checkable: [...rows, ...live],
        };
      },
      planted: fields.flat().map(({ stamps, isLasting }) => ({
        text: `The words ${joined(stamps.toSorted())} are stamps.`,
        isLasting,
        mendedBy: (attempted) => shareLearned([stamps], attempted),
      })),
    };
  },
};
