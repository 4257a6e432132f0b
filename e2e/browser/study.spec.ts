import { expect } from "@playwright/test";
import { card, choose, dots, downloaded, pointAt, test } from "./fixtures.ts";
import { expectToLookRight } from "./looks.ts";
import { meanOf, numbersIn } from "./stored.ts";

const T_FOR_THREE = 4.303;
const SEEDS = [0, 1, 2];

function interval(values: number[]): [mean: number, margin: number] {
  const mean = meanOf(values, Number);
  const variance = values.reduce((total, value) => total + (value - mean) ** 2, 0) / 2;
  return [mean, T_FOR_THREE * Math.sqrt(variance / 3)];
}

const toBeShown = (values: number[]) => values.map((value) => expect.closeTo(value, 2.99));

test("a study with a control runs from the form, and its bands and difference follow from its export", async ({
  page,
  api,
  hold,
  complaints,
}) => {
  const letEpisodesPlay = await hold("playEpisode");
  const edits = { tasks: "multi-hop-2", heldOutFamilies: "", steps: "2", groupsPerStep: "1", groupSize: "2" };
  await page.goto(`/runs/new#${new URLSearchParams({ ...edits, maxStepsOffPolicy: "0", learningRate: "0.1" })}`);
  await page.getByRole("button", { name: "Add a control" }).click();
  await expect(card(page, "Estimate")).toContainText("Episodes24");
  await page.getByRole("button", { name: "Launch study" }).click();
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(card(page, "Runs").getByText("paused")).toHaveCount(6);
  await page.getByRole("button", { name: "Resume" }).click();
  await letEpisodesPlay();
  await expect(card(page, "Runs").getByText("completed")).toHaveCount(6);

  const exported = await downloaded(page, () => choose(page, "Export", "JSONL"));
  const episodes = exported
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const rewards = (arm: string, step: number) =>
    SEEDS.map((seed) =>
      meanOf(
        episodes.filter((each) => each.arm === arm && each.seed === seed && each.step === step),
        ({ reward }) => reward,
      ),
    );
  const [control, trained] = [rewards("learningRate = 0", 2), rewards("as set", 2)];
  const difference = interval(trained.map((reward, seed) => reward - Number(control[seed])));
  expect(difference[1]).toBeGreaterThan(0);
  const cells = card(page, "Arms").getByRole("row", { name: "as set" }).getByRole("cell");
  expect(numbersIn((await cells.allTextContents()).slice(-2).join(" "))).toEqual(
    toBeShown([...interval(trained), ...difference]),
  );

  await pointAt(dots(card(page, "Reward"), "B: as set").last());
  const bands = card(page, "Reward").getByRole("tooltip").locator("p", { hasText: "band" });
  await expect(bands).toHaveCount(2);
  expect((await bands.allTextContents()).map((text) => numbersIn(text).slice(1))).toEqual(
    [control, trained].map(interval).map(([mean, margin]) => toBeShown([mean - margin, mean + margin])),
  );
  expect(await downloaded(page, () => choose(page, "Export", "Retrospective"))).toContain(
    `| as set | ${difference[0].toFixed(3)} ± ${difference[1].toFixed(3)} |`,
  );
  await expectToLookRight(page, "a study");

  await choose(page, "More", "Delete");
  await page.getByRole("button", { name: "Delete study" }).click();
  await expect(page.getByRole("heading", { name: "Runs", level: 1 })).toBeVisible();
  expect((await api.runs.list()).filter(({ studyId }) => studyId)).toEqual([]);
  for (const complaint of complaints.splice(0)) expect(complaint).toMatch(/404.*studies.get/);
});
