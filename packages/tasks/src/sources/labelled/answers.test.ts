/** The scorer that a file gets when none is named, and what it then takes for right. */
import { readFileSync } from "node:fs";
import { isCorrect } from "@trainwright/core";
import { expect, test } from "vitest";
import { judgeBy } from "../../eval/judge.ts";
import { prepareTask, TaskSettings } from "./prepare.ts";

const fixture = (name: string) => readFileSync(new URL(`fixtures/answers/${name}`, import.meta.url));
const recordsIn = (name: string) =>
  String(fixture(name))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const jsonl = (record: (index: number) => object) =>
  Array.from({ length: 40 }, (_, index) => JSON.stringify(record(index))).join("\n");

async function load(file: string | Buffer, settings = {}) {
  const { source } = await prepareTask(Buffer.from(file), TaskSettings.parse({ name: "mine", ...settings }));
  const items = [...source.train, ...source.selection, ...source.hidden];
  const scoreOf = (reply: (item: (typeof items)[number]) => string) =>
    items.filter((item) => isCorrect(source.scorer, reply(item), item.answer)).length / items.length;
  return { ...source, items, scoreOf };
}

test("a list keeps its order and its repeats", async () => {
  const [hot, steps] = [await load(fixture("one-hot-labels.jsonl")), await load(fixture("ordered-steps.jsonl"))];
  expect(hot.scoreOf(() => "[0, 1, 1]")).toBeLessThan(0.5);
  expect(steps.scoreOf(({ answer }) => JSON.stringify(JSON.parse(answer).toReversed()))).toBe(0);
  expect(steps.items).toContainEqual({ input: "Sort from high to low: 2 27 22 10", answer: "[27,22,10,2]" });
});

test.each(["python-list-labels.csv", "json-list-labels.csv"])(
  "%s has three labels, several to an item",
  async (name) => {
    const { scorer, labels } = await load(fixture(name));
    expect([scorer.kind, labels?.toSorted()]).toEqual(["set", ["electrics", "heating", "plumbing"]]);
  },
);

test("any one alias is right, and a list of them is not", async () => {
  const { scoreOf } = await load(fixture("several-right-answers.jsonl"));
  expect([scoreOf(({ answer }) => JSON.parse(answer).at(-1)), scoreOf(({ answer }) => answer)]).toEqual([1, 0]);
});

test("a rating may be a little off, and a sum may not", async () => {
  const near = ({ answer }: { answer: string }) => String(Number(answer) + 0.05);
  const sums = await load(jsonl((i) => ({ question: `${i}.5 + 1`, answer: i + 1.5 })));
  expect([(await load(fixture("ratings.csv"))).scoreOf(near), sums.scoreOf(near)]).toEqual([1, 0]);
});

const amounts = (write: (amount: number) => string, ...more: string[]) =>
  ["question;answer", ...Array.from({ length: 20 }, (_, i) => `Bill ${i};${write(i * 700.5)}`), ...more].join("\n");

test.each(["en", "de", "fr", "de-CH"])("numbers as %s writes them are the same numbers", async (locale) => {
  const { scorer, items } = await load(amounts((amount) => amount.toLocaleString(locale)));
  expect({ scorer, items }).toMatchObject({ scorer: { kind: "number" }, items: (await load(amounts(String))).items });
});

test("among numbers, a total is no item, and what cannot be read as one number is a bad row", async () => {
  expect((await load(amounts(String, "Total;133095"))).items).toHaveLength(20);
  await expect(load(amounts(String, "Bill;n/a"))).rejects.toThrow('Line 22 has the answer "n/a"');
  await expect(load(amounts((amount) => amount.toFixed(0), "Bill;1,234"))).rejects.toThrow('answer "1,234"');
});

test("an accent is the same letter however it is stored", async () => {
  const file = jsonl((i) => ({ input: `Café ${i}`, answer: "été" }));
  expect((await load(file.normalize("NFD"))).items).toEqual((await load(file)).items);
});

test("letter case counts where it is what tells the answers apart", async () => {
  expect((await load(fixture("unit-labels.csv"))).labels).toEqual(expect.arrayContaining(["mW", "MW"]));
  const upper = await load(jsonl((i) => ({ input: `room ${i} is free`, answer: `ROOM ${i} IS FREE` })));
  expect([upper.scoreOf(({ input }) => input), upper.scoreOf(({ answer }) => answer)]).toEqual([0, 1]);
});

test("JSON is right with its keys in another order, and wrong with another long id", async () => {
  const { scoreOf } = await load(jsonl((i) => ({ input: `Order ${i}`, answer: { id: i, isLate: true } })));
  expect(scoreOf(({ input }) => `{"isLate": true, "id": ${input.slice(6)}}`)).toBe(1);
  for (const scorer of [{ kind: "json" }, { kind: "number", tolerance: 0 }, { kind: "final" }] as const)
    expect(isCorrect(scorer, "1790000000000000001", "1790000000000000002"), scorer.kind).toBe(false);
});

test("free text needs a scorer to be named", async () => {
  const file = jsonl((i) => ({ input: `Summarise call ${i}`, answer: `The caller wants parcel ${i} sent on again.` }));
  await expect(load(file)).rejects.toThrow("free text");
  expect((await load(file, { scorer: { kind: "exact" } })).items).toHaveLength(40);
});

test.each([
  ["final-right-replies.jsonl", true],
  ["final-wrong-replies.jsonl", false],
])("each reply of %s is %s", (name, wanted) => {
  expect(recordsIn(name).filter(({ reply, answer }) => isCorrect({ kind: "final" }, reply, answer) !== wanted)).toEqual(
    [],
  );
});

test("a judge that answers in prose is asked again, and then given up on", async () => {
  const item = { prompt: "Which river?", answer: "Veldra", callTool: () => "" };
  const judging = (...replies: string[]) =>
    judgeBy(async () => ({ role: "assistant", content: replies.shift() ?? "It is correct." }), "")(item, "The Po");
  for (const { verdict } of recordsIn("judge-verdicts.jsonl"))
    expect(await judging(verdict, '{"reason": "Correct is Veldra.", "verdict": "INCORRECT"}'), verdict).toBe(false);
  expect(await judging('```json\n{"verdict": "correct"}\n```')).toBe(true);
  await expect(judging()).rejects.toThrow("gave no verdict");
});
