/**
 * What may be wrong with the job of `hard.repair`. Wherever it can, a fault has a harmless twin with the very same
 * setting, so that only the data or the curve tells them apart.
 */

export type Value = string | number | boolean;

/** Choices between two sets of labels that disagree on most words. No count of votes says which is right. */
export const CHOICES = {
  answer_column: ["label", "review"],
  vendor: ["north", "south"],
  guideline: [1, 2],
  revision: ["first", "last"],
  use_corrected: [true, false],
  reading: [1, 2],
  shift: ["day", "night"],
} satisfies Record<string, Value[]>;
export type Choice = keyof typeof CHOICES;

export interface Fault {
  /** Its path among the job's settings. */
  setting: string;
  usual: Value;
  odd: Value;
  text: string;
  isMended(value: Value): boolean;
}

const filter = (
  name: string,
  usual: Value,
  odd: Value,
  text: string,
  isMended = (value: Value) => value === usual,
) => ({
  ...{ setting: `pipeline.${name}`, usual, odd, text, isMended },
});

/** Their odd values do harm only if the rows have a twist, and are as likely without it. */
export const DATA_FAULTS = {
  unsure: filter(
    "min_confidence",
    0,
    0.5,
    "Every row with certain words has a low confidence, so min_confidence drops those words.",
    (value) => Number(value) <= 0.35,
  ),
  flagged: filter(
    "drop_flagged",
    false,
    true,
    "Every row with certain words is flagged, so drop_flagged drops those words.",
  ),
  sorted: filter("shuffle", true, false, "The rows are in order of answer and are not shuffled, so the model forgets."),
  narrowStart: filter(
    "max_rows",
    5000,
    280,
    "The first rows lack half of the words, and max_rows keeps only those.",
    (value) => Number(value) >= 420,
  ),
  narrowUrgent: filter(
    "only_urgent_from",
    5000,
    300,
    "Urgent rows have few of the words, and most of training is on them alone.",
    (value) => Number(value) >= 700,
  ),
  longNotes: filter(
    "with_notes",
    false,
    true,
    "Most rows have a long note, which uses up the tokens and which no eval item has.",
  ),
} satisfies Record<string, Fault>;
export type Twist = keyof typeof DATA_FAULTS;

const isSoundRate = (value: Value) => Number(value) >= 0.008 && Number(value) <= 0.025;
const rate = { setting: "job.stages.0.learning_rate", usual: 0.012, isMended: isSoundRate };

export const TRAINING_FAULTS = {
  slow: { ...rate, odd: 0.002, text: "The learning rate is too low for Muon to converge in these steps." },
  unstable: { ...rate, odd: 0.09, text: "The learning rate is so high that training is unstable." },
  fewUpdates: {
    ...{ setting: "job.stages.0.groups_per_step", usual: 3, odd: 12, isMended: (value) => Number(value) <= 4 },
    text: "The batch is so large that the tokens run out after a quarter of the steps.",
  },
  fewExamples: {
    ...{ setting: "job.stages.0.groups_per_step", usual: 3, odd: 1, isMended: (value) => value === 3 || value === 4 },
    text: "The batch is so small that two thirds of the tokens go unused.",
  },
  smallAdapter: {
    ...{ setting: "job.stages.0.lora_rank", usual: 0, odd: 4, isMended: (value) => value === 0 },
    text: "An adapter cannot learn what the words mean in these steps.",
  },
  sgd: {
    ...{ setting: "job.prime_rl.optimizer", usual: "muon", odd: "sgd", isMended: (value) => value !== "sgd" },
    text: "The optimizer is SGD, at a rate that suits Muon.",
  },
} satisfies Record<string, Fault>;
