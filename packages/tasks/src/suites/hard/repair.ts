/** A job with one or two faults among harmless oddities, of which only two settings may be changed. */
import { type Files, JOB_FILE, type Random, toToml } from "@trainwright/core";
import { type Planted, settingsIn } from "../../instance.ts";
import { environment } from "./environments.ts";
import type { Draws, Kind } from "./hard-task.ts";
import {
  CHOICES,
  type Choice,
  DATA_FAULTS,
  type Fault,
  TRAINING_FAULTS,
  type Twist,
  type Value,
} from "./repair-faults.ts";
import { drawRows, FIELDS } from "./repair-rows.ts";
import { answerBy, drawTable, jobToml, joined, shuffled } from "./tickets.ts";

const PIPELINE_FILE = "pipeline.toml";
const MAX_CHANGES = 2;
const HABITS = 2;
/** Two pilots find one wrong choice by trial nearly half of the time, so most instances have two. */
const USUAL_MIXES = [
  ["habit", "habit"],
  ["habit", "other"],
  ["habit", "choice"],
  ["choice", "choice"],
] as const;
/** Instances take these in turn, so that any five in a row are about as hard as any others. */
const MIXES = [["habit"], ...USUAL_MIXES, ["choice", "other"], ...USUAL_MIXES] as const;

type Settings = Record<string, Value>;

function jobOf(settings: Settings): Files {
  const pipeline = Object.entries(settings).flatMap(([path, value]) =>
    path.startsWith("pipeline.") ? [[path.slice("pipeline.".length), value]] : [],
  );
  const choices = Object.entries(CHOICES).map(
    ([key, values]) => `# ${key}: ${values.map((value) => JSON.stringify(value)).join(" or ")}\n`,
  );
  return {
    ...jobToml({
      steps: 130,
      learningRate: Number(settings["job.stages.0.learning_rate"]),
      groups: Number(settings["job.stages.0.groups_per_step"]),
      loraRank: Number(settings["job.stages.0.lora_rank"]),
      optimizer: String(settings["job.prime_rl.optimizer"]),
    }),
    [PIPELINE_FILE]: `${choices.join("")}${toToml(Object.fromEntries(pipeline))}`,
    ...environment("pipeline"),
  };
}

/** A team keeps getting the same choices wrong, and their right values are the same throughout its home. */
function drawFaults({ lasting, fresh, turn }: Draws) {
  const order = shuffled(lasting, Object.keys(CHOICES) as Choice[]);
  const [habits, others] = [order.slice(0, HABITS), order.slice(HABITS)];
  const right = Object.fromEntries(
    order.map((choice) => [choice, (habits.includes(choice) ? lasting : fresh).pick<Value>(CHOICES[choice])]),
  ) as Record<Choice, Value>;
  const wrongChoice = (choice: Choice): Fault => {
    const odd = CHOICES[choice].find((value) => value !== right[choice]) as Value;
    const text = `With ${choice} = ${JSON.stringify(odd)}, most words get wrong labels.`;
    return {
      setting: `pipeline.${choice}`,
      usual: right[choice],
      odd,
      text,
      isMended: (value) => value === right[choice],
    };
  };
  const pools = {
    habit: shuffled(fresh, habits).map(wrongChoice),
    choice: shuffled(fresh, others).map(wrongChoice),
    other: shuffled<Fault>(fresh, Object.values({ ...DATA_FAULTS, ...TRAINING_FAULTS })),
  };
  const faults = (MIXES[turn % MIXES.length] ?? []).map((pool) => ({
    fault: pools[pool].pop() as Fault,
    isLasting: pool === "habit",
  }));
  return { right, faults };
}

function soundSettings(random: Random, right: Record<Choice, Value>): Settings {
  return {
    ...Object.fromEntries(Object.keys(CHOICES).map((choice) => [`pipeline.${choice}`, right[choice as Choice]])),
    ...Object.fromEntries(
      Object.values(DATA_FAULTS).map(({ setting, usual, odd }) => [setting, random.pick([usual, odd])]),
    ),
    ...Object.fromEntries(Object.values(TRAINING_FAULTS).map(({ setting, usual }) => [setting, usual])),
    "job.stages.0.learning_rate": random.pick([0.01, 0.012, 0.014, 0.016]),
  };
}

export const repair: Kind = {
  name: "hard.repair",
  description: `A ticket is three words, and its answer is three labels: one for each word, which depends on that word alone. A team's job for this runs, and teaches much less than it should. It has one or two faults, and other things about it that look odd are harmless. environment.py reads rows.jsonl as pipeline.toml says. You may change only job.toml and pipeline.toml, and at most ${MAX_CHANGES} of their settings in all, in a pilot too. The hidden and selection items are labelled rightly, and draw each of their words evenly.`,
  labelChecks: 0,
  draw(draws) {
    const { fresh } = draws;
    const [{ right, faults }, table] = [drawFaults(draws), drawTable(fresh, FIELDS)];
    const twist = (Object.keys(DATA_FAULTS) as Twist[]).find((name) =>
      faults.some(({ fault }) => fault === DATA_FAULTS[name]),
    );
    // Beside these twists, two of the oddities would be harmless no more.
    const spared = {
      ...(twist === "narrowStart" && { "pipeline.shuffle": true }),
      ...(twist !== undefined && { "pipeline.max_rows": 5000 }),
    };
    const sound = { ...soundSettings(fresh, right), ...spared };
    const withFaults = (side: "odd" | "usual") =>
      jobOf({ ...sound, ...Object.fromEntries(faults.map(({ fault }) => [fault.setting, fault[side]])) });
    return {
      startingJob: withFaults("odd"),
      solvedJob: withFaults("usual"),
      isFixed: (path) => path !== JOB_FILE && path !== PIPELINE_FILE,
      maxChanges: MAX_CHANGES,
      drawItem(random) {
        const input = joined(FIELDS.map((words) => random.pick(words)));
        return { input, answer: answerBy(table, input) };
      },
      drawData: (isHeldOut) => ({ files: drawRows(fresh, { table, right, twist }, isHeldOut) }),
      planted: faults.map(
        ({ fault: { text, setting, isMended }, isLasting }): Planted => ({
          text,
          isLasting,
          mendedBy({ files }) {
            const value = settingsIn(files).get(setting);
            return Number(value !== undefined && isMended(JSON.parse(value)));
          },
        }),
      ),
    };
  },
};
