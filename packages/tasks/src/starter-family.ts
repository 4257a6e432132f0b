/** A family of tasks. Try it with `trainwright family check`, and use it after `trainwright family add`. */
import type { FamilyDefinition } from "./family.ts";

const BOXES = ["red", "blue", "green", "gold", "grey", "pink"];
const PRIZES = ["coin", "ring", "map", "shell"];

export default {
  name: "starter-family",
  tasks: [
    {
      name: "starter-family-3",
      // Sets the base models and the limits. Any of those can be changed under `limits`.
      size: "full",
      description: `Teach a small model to follow notes from box to box until it finds a prize. The boxes are ${BOXES.join(", ")}.`,
      systemPrompt: "Open boxes until you find the prize. Then reply with its name alone.",
      tools: [{ name: "open", description: "Says what is in a box.", parameters: { box: "string" } }],

      // A fresh world for each item, so that no answer can be memorised.
      draw(random) {
        const [first, second, third] = random.sample(BOXES, 3);
        const answer = random.pick(PRIZES);
        const world = new Map<unknown, string>([
          [first, `note: ${second}`],
          [second, `note: ${third}`],
          [third, `prize: ${answer}`],
        ]);
        return { prompt: `Start with the ${first} box.`, answer, callTool: (_, { box }) => world.get(box) ?? "empty" };
      },

      // It sees only what the model sees, so it proves that each item can be answered.
      solve(prompt, call) {
        let found = `note: ${prompt.split(" ")[3]}`;
        while (found.startsWith("note: ")) found = call("open", { box: found.slice("note: ".length) });
        return found.slice("prize: ".length);
      },

      // The reference job's environment.py: the same world, in Python.
      environment: `BOXES = ${JSON.stringify(BOXES)}
PRIZES = ${JSON.stringify(PRIZES)}


def make_example(rng):
    first, second, third = rng.sample(BOXES, 3)
    answer = rng.choice(PRIZES)
    world = {first: f"note: {second}", second: f"note: {third}", third: f"prize: {answer}"}
    return {"prompt": f"Start with the {first} box.", "world": world, "answer": answer}


def call_tool(example, state, name, arguments):
    return example["world"].get(arguments["box"], "empty")


def reward(example, messages):
    return float(messages[-1]["content"].rstrip(".").lower() == example["answer"])
`,
    },
  ],
} satisfies FamilyDefinition;
