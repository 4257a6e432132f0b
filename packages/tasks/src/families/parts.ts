/** What the built-in families share. A wording is a Python format string, so both languages can fill it. */
import type { CallTool, ToolDefinition } from "../family.ts";

export const NANO_PEOPLE = ["Ana", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lou"];
export const FULL_PEOPLE = [
  ...NANO_PEOPLE,
  ..."Mara Marek Nadia Nadir Omar Priya Quinn Rosa Rosie Sven Tariq Uma Vera Wen Ximena Yusuf Zara Zoran".split(" "),
];
export const ANSWER_ONLY = "Use the tools, one step at a time. Then reply with the answer alone, and no other words.";

const PLACEHOLDER = /\{(\w+)\}/g;

export function fill(wording: string, values: Record<string, string | number | undefined>): string {
  return wording.replace(PLACEHOLDER, (_, key: string) => String(values[key]));
}

/** The values that a prompt was filled with. Those named chain… are phrases, and the others single words. */
export function readBack(wordings: readonly string[], prompt: string): Record<string, string | undefined> {
  for (const wording of wordings) {
    const pattern = wording
      .replace(/[.?()]/g, "\\$&")
      .replace(PLACEHOLDER, (_, key: string) => `(?<${key}>${key.startsWith("chain") ? ".+" : "\\w+"})`);
    const values = prompt.match(`^${pattern}$`)?.groups;
    if (values) return values;
  }
  throw new Error(`No wording fits "${prompt}"`);
}

export function tool(name: string, parameters: string[], description: string): ToolDefinition {
  return { name, description, parameters: Object.fromEntries(parameters.map((key) => [key, "string"])) };
}

/** A world as a table from a call, written "tool argument argument", to its result. */
export type World = Record<string, string>;

export function callsInto(world: World): CallTool {
  return (name, args) => world[[name, ...Object.values(args)].join(" ")] ?? "unknown";
}

export const CALL_INTO_WORLD = `def call_tool(example, state, name, arguments):
    return example["world"].get(" ".join([name, *arguments.values()]), "unknown")`;

const REWARD = `def reward(example, messages):
    answer = messages[-1]["content"].rstrip(".").lower()
    return float(answer == example["answer"].lower())`;

/** A reference environment.py: its constants, its functions and the exact-answer reward. */
export function environmentOf(constants: Record<string, readonly (string | number)[]>, ...functions: string[]): string {
  const lines = Object.entries(constants).map(
    ([name, values]) => `${name} = [${values.map((value) => JSON.stringify(value)).join(", ")}]`,
  );
  return `${[lines.join("\n"), ...functions, REWARD].join("\n\n\n")}\n`;
}
