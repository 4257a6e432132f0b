import { expect, test } from "vitest";
import { plannedEpisodes } from "../money/estimate.ts";
import { RunConfig } from "../run/config.ts";
import { applyEdits, type Edit, REPLY_FORM, readReply } from "./edits.ts";
import { describeGains, gainOver } from "./gain.ts";
import { linesIn, playbookText } from "./lines.ts";
import { playbookProblems } from "./rules.ts";

const source = { runId: "run", step: 2, episodeIds: ["a", "b"] };
const apply = (start: string, edits: object[], limits = {}) =>
  applyEdits(linesIn(start), (readReply(JSON.stringify({ edits })) as { edits: Edit[] }).edits, {
    ...{ maxEdits: 9, maxTokens: 12, source, quotesItem: (text) => text.includes("item") },
    ...limits,
  });

test("edits name lines as they were shown, and each line knows its episodes", () => {
  const { lines } = apply("one\ntwo\none", [
    { op: "delete", line: 1 },
    { op: "replace", line: 2, text: "* new\n  two", episodes: [2, 7] },
    { op: "add", text: "four" },
  ]);
  expect(lines.map((line) => [line.text, line.source?.episodeIds])).toEqual([
    ["- new two", ["b"]],
    ["one", undefined],
    ["- four", ["a", "b"]],
  ]);
});

test("an edit that breaks a rule is refused by itself", () => {
  const texts = ["one", "an item", "long ".repeat(12), "two", "three"];
  const edits = [...[2, 2, 0].map((line) => ({ op: "delete", line })), ...texts.map((text) => ({ op: "add", text }))];
  const { lines, judged } = apply("- one\nold", edits, { maxEdits: 7 });
  expect([playbookText(lines), judged.map(({ refusal }) => refusal)]).toEqual([
    "- one\n- two",
    [
      ...[null, "An earlier edit has changed that line.", "There is no line 0.", "The playbook has that line already."],
      ...[
        "It quotes an item.",
        "The playbook would have 17 tokens, and may have 12.",
        null,
        "A step may have 7 edits.",
      ],
    ],
  ]);
});

test("a playbook that is past a fork's lower limit may still shrink", () => {
  expect(apply("one\ntwo\nthree", [{ op: "delete", line: 1 }], { maxTokens: 1 }).lines).toHaveLength(2);
});

test("a reply is read after reasoning that quotes the form, and in a code fence", () => {
  expect(readReply(`As in ${REPLY_FORM}:\n\`\`\`json\n{\n  "edits": []\n}\n\`\`\`\nDone.`)).toEqual({ edits: [] });
});

test("a gain says when it may be noise", () => {
  const said = (...afters: number[]) =>
    describeGains({
      own: gainOver(afters.map((after) => ({ task: "t", before: 0.2, after }))),
      heldOut: null,
      isUnchanged: false,
      beganEmpty: true,
    })[0];
  expect([said(0.7, 0.8, 0.9), said(0.1, 0.9), said(0.9)].map((text) => text?.split("gain of ")[1])).toEqual([
    "+0.60 ± 0.25.",
    "+0.30 ± 5.08, which may be noise.",
    "+0.70, which may be noise.",
  ]);
});

const agent = { model: "anthropic:model" };

test.each([
  [{ agent }, "evaluate grpo"],
  [{ agent, mode: "train" }, "train playbook"],
  [{ agent, learner: "playbook" }, "train playbook"],
  [{ agent, preset: "playbook" }, "train playbook"],
  [{ agent, preset: "playbook", mode: "evaluate" }, "evaluate grpo"],
  [{ agent, suite: "hard", playbook: { start: "Mine" } }, "evaluate playbook"],
  [{ agent: { model: "Qwen/Qwen3-1.7B" }, mode: "train" }, "train grpo"],
])("%j means %s", (input, meaning) => {
  const { mode, learner } = RunConfig.parse(input);
  expect(`${mode} ${learner}`).toBe(meaning);
});

test("the preset holds one of hard's tasks out, and takes a user's own in their place", () => {
  const [preset, own] = [{}, { tasks: ["mine"] }].map((more) =>
    RunConfig.parse({ preset: "playbook", agent, ...more }),
  ) as [RunConfig, RunConfig];
  expect([preset.tasks.length, preset.heldOutFamilies, preset.reward.qualityWeight]).toEqual([
    3,
    ["hard.choosing-data"],
    1,
  ]);
  expect([own.heldOutFamilies, own.reward.qualityWeight, own.episode.brief]).toEqual([[], 0.6, "lab"]);
  expect(plannedEpisodes(preset, { played: preset.tasks, heldOut: preset.heldOutFamilies })).toBe(
    6 * (9 + 12) + 2 * 20,
  );
  expect(RunConfig.safeParse({ ...own, playbook: { start: "long".repeat(2001) } }).error?.message).toContain(
    "2,001 tokens",
  );
});

test("a provider's API is not called for a whole training run without a budget", () => {
  const inputs = [
    { agent },
    { agent: { model: "mcp:me" }, playbook: { writer: agent.model } },
    { agent, budgetUsd: 1 },
    { agent: { ...agent, baseUrl: "http://127.0.0.1/v1" } },
  ];
  const keys = inputs.map((input) => playbookProblems(RunConfig.parse({ preset: "playbook", ...input }))[0]?.key);
  expect(keys).toEqual(["budgetUsd", "budgetUsd", undefined, undefined]);
});
