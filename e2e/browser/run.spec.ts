import { expect, type Locator, type Page } from "@playwright/test";
import { parseToml, type UpdateMetrics } from "@trainwright/core";
import { card, choose, dots, openAll, pointAt, runEnds, test } from "./fixtures.ts";
import { episodesIn, meanOf, numbersIn } from "./stored.ts";

/** Checks the values under the shared cursor, to the `digits` that they are shown with. */
async function expectReadout(page: Page, chart: string, values: number[], digits = 3) {
  const read = async () =>
    (await card(page, chart).getByRole("tooltip").locator("p:not(:first-child)").allTextContents()).flatMap((line) =>
      numbersIn(line.replace(/± 1|^[^ ]*\d[^ ]* /, "")),
    );
  await expect.poll(read, chart).toEqual(values.map((value) => expect.closeTo(value, digits - 0.01)));
}

test("the learning charts show the database's numbers, under one cursor", async ({ page, db, api, trained }) => {
  await page.goto(`/runs/${trained.runId}`);
  const { baselines } = await api.runs.get(trained);
  const episodes = await episodesIn(db, trained, 2);
  const bestPre = ({ group }: (typeof episodes)[number]) =>
    Math.max(...Object.values(baselines?.[group.taskId] ?? {}).map(({ score }) => score));
  const reward = meanOf(episodes, (each) => each.reward);
  const spread = Math.sqrt(meanOf(episodes, (each) => (Number(each.reward) - reward) ** 2));
  const trainedOnes = episodes.filter(({ post }) => post !== null);

  await pointAt(dots(card(page, "Reward"), "reward").nth(1));
  await expectReadout(page, "Reward", [
    reward,
    reward - spread,
    reward + spread,
    0.35 + 0.6 * 0.25 * meanOf(episodes, bestPre),
  ]);
  await expectReadout(page, "Components", [
    0.35 * meanOf(episodes, (each) => each.validation),
    0.6 * meanOf(episodes, (each) => each.quality),
    0,
    meanOf(episodes, (each) => each.penalty),
  ]);
  await expectReadout(page, "Hidden score", [
    meanOf(episodes, (each) => each.post),
    meanOf(trainedOnes, bestPre),
    meanOf(episodes, (each) => each.postCutOff),
  ]);
  await expect(card(page, "multi-hop").getByRole("tooltip")).toContainText(`reward ${reward.toFixed(3)}`);

  const last = await db.episode.findMany({ where: { ...trained, group: { isHeldOut: true, checkpoint: 10 } } });
  await expect(card(page, "Held-out family")).toContainText(
    `Best:checkpoint 10, ${meanOf(last, (each) => each.reward).toFixed(2)}`,
  );
  await expect(card(page, "Held-out family").getByText("best", { exact: true })).toBeVisible();

  const [first, final] = [await episodesIn(db, trained, 1, 3), await episodesIn(db, trained, 8, 10)].map((some) =>
    meanOf(some, (each) => each.reward).toFixed(2),
  );
  await expect(card(page, "What the agent learned")).toContainText(
    `rose from ${first} in steps 1–3 to ${final} in steps 8–10`,
  );
  await card(page, "Components").getByText("Components").focus();
  await expect(page.getByRole("tooltip", { name: "The reward's weighted parts" })).toBeAttached();

  // The form's own queries are then cached, so that it is drawn before the address changes.
  await choose(page, "Checkpoint 10", "Fork");
  await page.getByRole("button", { name: "Launch run" }).waitFor();
  await page.goBack();
  await page.getByRole("link", { name: "Score checkpoint 10 again" }).click();
  await expect(page.getByLabel("Fresh items", { exact: true })).toHaveValue(/^\d+$/);
  await expect(page.getByRole("button", { name: "Tasks 2 changed" })).toBeVisible();
});

test("each dot of the reward curve stands where its axis puts the step's reward", async ({ page, db, trained }) => {
  await page.goto(`/runs/${trained.runId}`);
  const points = dots(card(page, "Reward"), "reward");
  await expect(points).toHaveCount(10);
  const ticks = card(page, "Reward").locator(".recharts-yAxis-tick-labels text");
  const readTick = async (tick: Locator) => ({
    y: Number(await tick.getAttribute("y")),
    value: Number(await tick.textContent()),
  });
  const [low, high] = [await readTick(ticks.first()), await readTick(ticks.last())];
  for (const [index, dot] of (await points.all()).entries()) {
    const share = (Number(await dot.getAttribute("cy")) - low.y) / (high.y - low.y);
    const reward = meanOf(await episodesIn(db, trained, index + 1), (each) => each.reward);
    expect(low.value + share * (high.value - low.value), `step ${index + 1}`).toBeCloseTo(reward, 2);
  }
});

test("the charts narrow to one family", async ({ page, db, api }) => {
  const config = {
    tasks: ["multi-hop-2", "ledger-3"],
    baseModels: ["nano-small"],
    heldOutFamilies: [],
    steps: 2,
    groupsPerStep: 1,
    groupSize: 2,
  };
  const run = await api.runs.launch({ config: { ...config, episode: { maxTurns: 1 } } });
  await runEnds(api, run);
  await page.goto(`/runs/${run.runId}`);
  const points = dots(card(page, "Reward"), "reward");
  await expect(points).toHaveCount(2);
  await page.getByLabel("Family", { exact: true }).selectOption("ledger");
  await expect(points).toHaveCount(1);
  await pointAt(points);
  const { step } = await db.group.findFirstOrThrow({ where: { runId: run.runId, taskId: "ledger-3" } });
  await expect(card(page, "Reward").getByRole("tooltip")).toContainText(`Step ${step}`);
});

test("zoom and smoothing live in the URL, and a click or Enter opens a step", async ({ page, trained }) => {
  await page.goto(`/runs/${trained.runId}`);
  const points = dots(card(page, "Reward"), "reward");
  await pointAt(points.nth(2));
  await page.mouse.down();
  await pointAt(points.nth(6));
  await page.mouse.up();
  await expect(points).toHaveCount(5);
  const unsmoothed = Number(await points.last().getAttribute("cy"));
  await page.getByLabel("Smoothing").fill("0.9");
  await expect(page).toHaveURL(/from=3&to=7&smooth=0.9/);

  await page.reload();
  await expect(dots(card(page, "Hidden score"), "hidden score")).toHaveCount(5);
  expect(Number(await points.last().getAttribute("cy")), "a rising curve lags when it is smoothed").toBeGreaterThan(
    unsmoothed,
  );
  await pointAt(points.nth(1));
  await page.mouse.down();
  await page.mouse.up();
  await expect(page.getByRole("heading", { name: "Step 4" })).toBeVisible();

  await page.mouse.move(0, 0);
  await page.goBack();
  await card(page, "Reward").getByRole("application").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expect(card(page, "Reward").getByRole("tooltip")).toContainText("Step 5");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Step 5" })).toBeVisible();
});

test("the funnel counts episodes, and each common error leads to its own", async ({ page, db, trained }) => {
  await page.goto(`/runs/${trained.runId}?tab=failures&from=1&to=4`);
  const episodes = await episodesIn(db, trained, 1, 4);
  const stages = [
    episodes,
    episodes.filter(({ attempts }) => attempts > 0),
    episodes.filter(({ job }) => job),
    episodes.filter(({ job }) => job?.status === "succeeded"),
    episodes.filter(({ job }) => Number(job?.post) > Number(job?.bestPre)),
  ];
  await expect(card(page, "In all").getByRole("listitem")).toHaveText(
    stages.map(({ length }) => RegExp(`\\D ${length} \\d+%$`)),
  );

  const cause = "job.toml: unknown key";
  const row = card(page, "Commonest errors").getByRole("row", { name: cause }).first();
  const failure = String(await row.getByRole("link").textContent());
  const struck = episodes.filter(({ events }) =>
    events.some(({ eventJson }) => JSON.parse(eventJson).attempt?.errors.includes(failure)),
  );
  await expect(row.getByRole("cell").nth(2)).toHaveText(String(struck.length));
  await row.getByRole("link").click();
  await expect(card(page, "Episodes").getByRole("link", { name: "Episode" })).toHaveText(
    struck.map(({ group, number }) => `Episode ${group.number}.${number}`),
  );
});

test("strategy is read from the jobs, and health from the updates", async ({ page, db, trained }) => {
  await page.goto(`/runs/${trained.runId}?tab=strategy`);
  const episodes = await episodesIn(db, trained, 1);
  const jobs = episodes.flatMap(({ job }) =>
    job ? [(parseToml(JSON.parse(job.filesJson)["job.toml"]) as unknown as { value: JobToml }).value] : [],
  );
  const asked = meanOf(episodes, ({ events }) =>
    events.some(({ eventJson }) => eventJson.includes('"name":"get_baseline_scores"')),
  );
  const rates = jobs.map(({ train }) => train.learning_rate).sort((a, b) => a - b);

  await pointAt(dots(card(page, "Attempts"), "attempts").first());
  const submitting = episodes.filter(({ attempts }) => attempts > 0);
  await expectReadout(page, "Attempts", [meanOf(submitting, ({ attempts }) => attempts)], 2);
  await expectReadout(page, "Reads the baselines", [100 * asked], 0);
  await expectReadout(
    page,
    "Base model",
    ["nano-large", "nano-small"].map((model) => 100 * meanOf(jobs, (job) => job.base_model === model)),
    0,
  );
  await expectReadout(
    page,
    "Learning rate",
    [0.5, 0.25, 0.75].map((share) => Number(rates[Math.ceil(share * rates.length) - 1])),
    9,
  );
  const [key = "none"] = jobs.flatMap((job) => Object.keys(job.prime_rl ?? {}));
  await expect(card(page, "[prime_rl] keys").getByRole("tooltip")).toContainText(
    `${key} ${Math.round(100 * meanOf(jobs, (job) => key in (job.prime_rl ?? {})))}%`,
  );

  await page.getByRole("tab", { name: "health" }).click();
  const { entropy, gradNorm, tokens } = (await db.step.findFirstOrThrow({ where: { ...trained, number: 1 } }))
    .metrics as UpdateMetrics;
  await pointAt(dots(card(page, "Entropy"), "entropy").first());
  await expectReadout(page, "Entropy", [Number(entropy?.toPrecision(3))], 9);
  await expectReadout(page, "Gradient norm", [Number((Number(gradNorm) / Number(tokens)).toPrecision(3))], 9);
  await expectReadout(page, "Off-policy lag", [0, 0]);
  await expectReadout(page, "Groups with no signal", [100 * meanOf(episodes, ({ group }) => !group.hasSignal)], 0);
  await expect(page.getByText("KL between the sampler")).toBeHidden();
});

interface JobToml {
  base_model: string;
  train: { learning_rate: number };
  prime_rl?: object;
}

test("a fork continues its parent's curve, and what is not a number is a gap", async ({ page, db, api, trained }) => {
  await page.goto(`/runs/${trained.runId}/steps/6`);
  await choose(page, "Checkpoint 6", "Fork");
  await openAll(page);
  for (const [label, text] of Object.entries({ Steps: "3", Turns: "1", "Group size": "2" }))
    await page.getByLabel(label, { exact: true }).fill(text);
  await page.getByRole("group", { name: "Held out" }).getByRole("checkbox", { name: "triage" }).uncheck();
  await page.getByRole("button", { name: "Launch run" }).click();
  await expect(page.getByRole("heading", { name: "Fork of Trained" })).toBeVisible();
  const points = dots(card(page, "Reward"), "reward");
  await expect(points).toHaveCount(9);
  const { id: runId } = await db.run.findFirstOrThrow({ where: { name: "Fork of Trained" } });
  await runEnds(api, { runId });
  await expect(page.getByRole("button", { name: "Pause" })).toBeHidden();
  await pointAt(points.nth(5));
  const inherited = meanOf(await episodesIn(db, trained, 6), ({ reward }) => reward);
  await expect(card(page, "Reward").getByRole("tooltip")).toContainText(
    `Step 6 of Trainedreward ${inherited.toFixed(3)}`,
  );
  await expect(card(page, "Reward").locator(".recharts-xAxis-tick-labels")).toHaveText("0123");
  await page.getByRole("tab", { name: "failures" }).click();
  await expect(card(page, "In all").getByRole("listitem").first()).toContainText(" 12 ");
  await choose(page, "More", "Copy");
  await page.getByRole("button", { name: "Launch run" }).click();
  await expect(page.getByRole("heading", { name: "Copy of Fork of Trained" })).toBeVisible();
  const copy = { runId: String(page.url().split("/").at(-1)) };
  await api.runs.cancel(copy);
  expect((await api.runs.get(copy)).forkedFrom).toEqual({ ...trained, step: 6 });
  await page.goto(`/runs/${runId}`);
  await api.runs.delete(copy);

  for (const [step, reward, kl] of [
    [1, "NaN", "1e999"],
    [2, "Infinity", "0.02"],
  ] as const) {
    await db.$executeRaw`UPDATE "Episode" SET reward = ${reward}::text::float8 WHERE "groupId" IN (SELECT id FROM "Group" WHERE "runId" = ${runId} AND step = ${step})`;
    await db.$executeRaw`UPDATE "Step" SET metrics = jsonb_set(metrics, '{kl}', ${kl}::text::jsonb) WHERE "runId" = ${runId} AND number = ${step}`;
  }
  await page.reload();
  await expect(points).toHaveCount(7);
  await expect(card(page, "Reward").locator("path[name=reward]")).toHaveAttribute("d", /^M[^MN]+M[^MN]+$/);
  await page.getByRole("tab", { name: "health" }).click();
  await expect(dots(card(page, "KL"), "KL")).toHaveCount(7);
  await expect(page.getByText("was above 0.01 in 1 step, last in step 2")).toBeVisible();
  await page.close();
  await api.runs.delete({ runId });
});
