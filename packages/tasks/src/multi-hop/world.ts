import type { Random } from "@trainwright/core";
import type { Example, Item } from "../task.ts";

export const PEOPLE = ["Ana", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lou"];
export const RELATIONS = ["friend", "boss", "doctor", "coach", "tutor", "rival"];

/** A question in a world of its own, so that no answer can be memorised. */
export function drawQuestion(random: Random, hops: number): { item: Item; solution: Example } {
  const key = (person: unknown, relation: unknown) => JSON.stringify([person, relation]);
  const world = new Map(
    PEOPLE.flatMap((person) => RELATIONS.map((relation) => [key(person, relation), random.pick(PEOPLE)] as const)),
  );

  // The path never revisits a person, so stopping early cannot give the right answer by luck.
  const [start = "", ...visited] = random.sample(PEOPLE, hops + 1);
  const relations = random.sample(RELATIONS, hops);
  const calls: Example["calls"] = [];
  let person = start;
  for (const [hop, relation] of relations.entries()) {
    const result = visited[hop] ?? "";
    world.set(key(person, relation), result);
    calls.push({ name: "lookup", arguments: { person, relation }, result });
    person = result;
  }

  const question = { prompt: `Who is ${[start, ...relations].join("'s ")}?`, answer: person };
  return {
    item: { ...question, callTool: (_, args) => world.get(key(args.person, args.relation)) ?? "unknown" },
    solution: { ...question, calls },
  };
}
