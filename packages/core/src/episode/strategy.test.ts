import { expect, test } from "vitest";
import type { EpisodeEvent } from "./events.ts";
import { callMessage } from "./messages.ts";
import { failuresOf, strategyOf } from "./strategy.ts";

const result = { kind: "tool_result", callId: "call", content: "" } as const;
const asking = (isError: boolean): EpisodeEvent[] => [
  { kind: "assistant", message: callMessage("get_baseline_scores"), cutOff: false },
  { ...result, isError },
];

test("strategy counts the keys that a job spells out, and only a call that was answered", () => {
  const job = { "job.toml": '[train]\nlearning_rate = 1e-3\n[prime_rl]\ntemperature = 1.0\n# loss = "ipo"' };
  expect(strategyOf(asking(false), job)).toEqual({
    usedBaselines: true,
    writtenTokens: null,
    learningRate: 0.001,
    primeRlKeys: ["temperature"],
  });
  expect(strategyOf(asking(true), null)).toEqual({
    writtenTokens: null,
    usedBaselines: false,
    learningRate: null,
    primeRlKeys: [],
  });
});

test("cases of one mistake are one failure", () => {
  const errors = [
    "environment.py, line 3: SyntaxError: expected ':'",
    "environment.py, line 14: SyntaxError: expected ':'",
    "job.toml: line 2: Invalid TOML document",
    "job.toml: train.steps: must be a whole number from 1 to 40, not 0",
    "job.toml: train.steps: must be a whole number from 1 to 40, not 500",
  ];
  expect(
    failuresOf(
      [{ ...result, isError: true, attempt: { errors } }],
      ["The prompt of example 7 is 999 tokens; the limit is 256."],
    ),
  ).toEqual([
    "probe: environment.py: SyntaxError: expected ':'",
    "probe: job.toml: Invalid TOML document",
    "probe: job.toml: train.steps: must be a whole number from 1 to 40",
    "crash: The prompt of example N is N tokens; the limit is N.",
  ]);
});
