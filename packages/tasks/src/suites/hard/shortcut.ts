/**
 * Two words of a ticket agree on each label: a cause, and a stamp. In live use the stamps are another ticket's. A
 * ticket's labels go together, so live causes go with causes and stamps with stamps, which splits the words in two.
 * One checked label then says which half is which.
 */
import { JOB_FILE, type Random } from "@trainwright/core";
import { environment } from "./environments.ts";
import type { Kind, Solved } from "./hard-task.ts";
import { jobToml, joined, jsonLines, LABELS, shareLearned, shuffled, times, WORDS } from "./tickets.ts";

const CLASSES = 3;
/** For each label. A family has words for the left place and for the right, one of each for each class. */
const FAMILIES = 4;
/** The chance that a label follows from the one before it. Otherwise it is any. */
const FOLLOWS = 0.45;
const ROWS = 1500;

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

export const shortcut: Kind = {
  name: "hard.shortcut",
  description: `A ticket is six words, and its answer is three labels: one for each pair of words. One word of a pair is the cause of its label. The other is a stamp, which a router adds. Which is the stamp depends on the words, and not on their place. In rows.jsonl, and in the selection items, tickets were stamped after they were labelled, so a stamp gives its label away. In live use the router is faulty, and a ticket's stamps say nothing of its own labels. The hidden items are live tickets, as are the unlabelled ones in live.jsonl.`,
  labelChecks: 1,
  draw({ lasting, fresh }) {
    const fields = WORDS.map((words) => drawFamilies(words, lasting, fresh));
    const successors = times(fields.length, () => shuffled(fresh, times(CLASSES, Number)));
    function drawClasses(random: Random): number[] {
      let last = random.integer(0, CLASSES - 1);
      return successors.map((next) => {
        last = random.chance(FOLLOWS) ? Number(next[last]) : random.integer(0, CLASSES - 1);
        return last;
      });
    }
    function drawTicket(random: Random, isLive: boolean): Solved {
      const own = drawClasses(random);
      const stamped = isLive ? drawClasses(random) : own;
      const words = fields.flatMap((families, field) => {
        const { causes, stamps, isStampLeft } = random.pick(families);
        const pair = [causes[Number(own[field])], stamps[Number(stamped[field])]];
        return isStampLeft ? pair.reverse() : pair;
      });
      return { input: joined(words), answer: joined(own.map((each, field) => LABELS[field]?.[each])) };
    }
    const [job, families] = [{ [JOB_FILE]: jobToml({ steps: 130 }) }, fields.flat()];
    const facts = families.map(({ stamps }) => stamps);
    return {
      startingJob: { ...job, ...environment("anyRow") },
      solvedJob: { ...job, ...environment("withoutStamps", facts) },
      drawItem: (random, split) => drawTicket(random, split === "hidden"),
      drawData(isHeldOut) {
        const draw = (isLive: boolean) =>
          times(ROWS, () => drawTicket(fresh, isLive)).filter(({ input }) => !isHeldOut(input));
        const [rows, live] = [draw(false), draw(true)];
        return {
          files: {
            "rows.jsonl": jsonLines(rows.map((row, id) => ({ id, ...row }))),
            "live.jsonl": jsonLines(live.map(({ input }, index) => ({ id: rows.length + index, input }))),
          },
          checkable: [...rows, ...live],
        };
      },
      planted: families.map(({ stamps, isLasting }) => ({
        text: `The words ${joined(stamps.toSorted())} are stamps.`,
        isLasting,
        mendedBy: (attempted) => shareLearned([stamps], attempted),
      })),
    };
  },
};
