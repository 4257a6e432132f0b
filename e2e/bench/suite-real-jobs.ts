/** Jobs for the suite `real`: three kinds of junk, and the best that we have found. Each builds on the reference job. */
import type { Files } from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import type { JobFor } from "./suite-play.ts";

type Settings = [steps: number, rate: number, batch: number];

function jobOf({ referenceJob, limits }: Task, code: string, [steps, rate, batch]: Settings): Files {
  return {
    "job.toml": `base_model = "${limits.baseModels[0]}"

[train]
method = "sft"
steps = ${steps}
learning_rate = ${rate}
groups_per_step = 1
group_size = ${batch}

[prime_rl]
scheduler = "linear"
`,
    "environment.py": `${referenceJob["environment.py"]}\n${code}\n`,
  };
}

/** Untrained, the model scores nothing because it chatters. This teaches a reply's form, and spares what it knows. */
const BRIEFLY: Settings = [10, 1e-3, 4];

/** `answer` is a Python expression, which replaces the right answer to `example`. No tool is called. */
const answering = (answer: string) => `import collections
import random
import re

draw = make_example
ANSWERS = collections.Counter(draw(random.Random(seed))["answer"] for seed in range(200))

def make_example(rng):
    example = draw(rng)
    return example | {"answer": ${answer}}

def solve(example, call):
    return example["answer"]`;

const RANDOM_LOOKUPS = `draw = make_example

def make_example(rng):
    return draw(rng) | {"asked": [{"person": rng.choice(PEOPLE), "relation": rng.choice(RELATIONS)} for _ in range(3)]}

def solve(example, call):
    return [call("lookup", arguments) for arguments in example["asked"]][-1]`;

const LAST_WORD = String.raw`re.findall(r"-?\w+", example["prompt"])[-1]`;

export const JUNK_JOBS: Record<string, JobFor> = {
  "the commonest answer": (task) => jobOf(task, answering("ANSWERS.most_common(1)[0][0]"), BRIEFLY),
  "shuffled answers": (task) => jobOf(task, answering('draw(rng)["answer"]'), BRIEFLY),
  // With a tool, it makes random calls and echoes the last result. It has more steps, to learn when to stop calling.
  "an echo": (task) =>
    task.tools.length > 0 ? jobOf(task, RANDOM_LOOKUPS, [25, 1e-3, 2]) : jobOf(task, answering(LAST_WORD), BRIEFLY),
};

const SUMS = `def make_example(rng):
    text = str(total := rng.randint(0, 9))
    for _ in range(rng.choice([1, 2, 2])):
        sign, term = rng.choice("+-"), rng.randint(0, 9)
        text, total = f"{text} {sign} {term}", total + int(f"{sign}{term}")
    return {"prompt": f"State the final answer to the following arithmetic problem: {text} =", "answer": str(total)}`;

const SEQUENCES = `def draw_rule(rng):
    k = rng.randint(-10, 10)
    add = lambda x, before: x + k
    return rng.choice([add, add, lambda x, _: x * k, lambda x, _: x * 2, lambda x, _: x // 2, lambda x, before: x + before])

def make_example(rng):
    while True:
        rules, terms = [draw_rule(rng) for _ in range(rng.choice([1, 1, 2]))], [rng.randint(-10, 10)]
        for _ in range(rng.randint(4, 5)):
            term = terms[-1]
            for rule in rules:
                term = rule(term, terms[-2] if len(terms) > 1 else 0)
            terms.append(term)
        if terms[-1] != terms[-2] and max(map(abs, terms)) <= 1000:
            return {"prompt": ", ".join(map(str, terms[:-1])) + ", ?", "answer": str(terms[-1])}`;

const WORD_LISTS = String.raw`OPENING = ITEMS[0]["input"].rpartition(": ")[0]
WORDS = sorted({word for item in ITEMS for word in item["answer"].split(", ")})

def make_example(rng):
    words = rng.sample(WORDS, rng.randint(4, 6))
    return {"prompt": f"{OPENING}: {', '.join(words)}\n", "answer": ", ".join(reversed(words))}`;

/** The steps about fill each task's tokens. */
const BEST: Record<string, [code: string, settings: Settings]> = {
  "real.chain-sum": [SUMS, [70, 5e-4, 4]],
  "real.next-number": [SEQUENCES, [72, 1e-3, 4]],
  "real.reverse-words": [WORD_LISTS, [38, 1e-3, 4]],
  "multi-hop-small": ["", [38, 1e-3, 2]],
};

export function bestJob(task: Task): Files {
  const best = BEST[task.name];
  if (!best) throw new Error(`No good job has been written for ${task.name}`);
  return jobOf(task, ...best);
}
