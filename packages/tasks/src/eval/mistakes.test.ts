import { callMessage, type Message } from "@trainwright/core";
import { expect, test } from "vitest";
import { mistakesIn } from "./mistakes.ts";

const itemOf = (prompt: string, answer: string) => ({ prompt, answer, callTool: () => "" });
const failing = (prompt: string, answer: string, ...turns: Message[]) => ({
  ...{ item: itemOf(prompt, answer), answer: "", score: 0 },
  messages: [{ role: "user", content: prompt } as const, ...turns],
});

test("an answer is withheld wherever it stands whole, in any letter case", () => {
  const turns: Message[] = [callMessage("f", { x: "c++ (1)" }), { role: "assistant", content: "C++ (1), or xc++ (1)" }];
  expect(mistakesIn([failing("Which?", "C++ (1)", ...turns)], [], 0)[0]?.slice(1)).toMatchObject([
    { tool_calls: [{ function: { arguments: '{"x": "[the answer]"}' } }] },
    { content: "[the answer], or xc++ (1)" },
  ]);
});

test("four are shown, others for each seed, and none that is also a hidden one", () => {
  const scored = Array.from({ length: 10 }, (_, index) => ({
    ...failing(String(index), "x"),
    score: Number(index === 1),
  }));
  const shown = [...Array(20).keys()].map((seed) =>
    mistakesIn(scored, [itemOf("0", "x")], seed).map(([first]) => first?.content),
  );
  expect([[...new Set(shown.map((each) => new Set(each).size))], [...new Set(shown.flat())].sort().join("")]).toEqual([
    [4],
    "23456789",
  ]);
});
