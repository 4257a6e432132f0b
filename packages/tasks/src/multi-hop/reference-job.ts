import { ENVIRONMENT_FILE, type Files, JOB_FILE } from "@trainwright/core";
import { PEOPLE, RELATIONS } from "./world.ts";

const pythonList = (values: readonly (string | number)[]) =>
  `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;

export function referenceJob(hops: readonly number[]): Files {
  return {
    [JOB_FILE]: `base_model = "nano-large"

[train]
method = "grpo"
steps = 12
learning_rate = 1e-3
groups_per_step = 8
group_size = 8
`,
    [ENVIRONMENT_FILE]: `PEOPLE = ${pythonList(PEOPLE)}
RELATIONS = ${pythonList(RELATIONS)}
HOPS = ${pythonList(hops)}


def make_example(rng):
    world = {person: {relation: rng.choice(PEOPLE) for relation in RELATIONS} for person in PEOPLE}
    relations = rng.sample(RELATIONS, rng.choice(HOPS))
    path = rng.sample(PEOPLE, len(relations) + 1)
    for person, relation, other in zip(path, relations, path[1:]):
        world[person][relation] = other
    prompt = "Who is " + "'s ".join([path[0], *relations]) + "?"
    return {"prompt": prompt, "world": world, "answer": path[-1], "hops": len(relations)}


def call_tool(example, state, name, arguments):
    known = example["world"].get(arguments["person"], {})
    return known.get(arguments["relation"], "unknown")


def reward(example, messages):
    answer = messages[-1]["content"]
    return float(answer == example["answer"])
`,
  };
}
