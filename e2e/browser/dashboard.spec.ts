import { expect } from "@playwright/test";
import { sum } from "@trainwright/core";
import { card, launchFromForm, test } from "./fixtures.ts";

const SMALL = { Steps: "2", "Groups per step": "1", "Group size": "4", "Steps off-policy": "0" };

test("a run launched from the form is watched live, down to one episode's arithmetic", async ({ page, hold }) => {
  let loads = 0;
  page.on("load", () => loads++);
  const letEpisodesPlay = await hold("playEpisode");
  const letAgentUpdate = await hold("updateAgent");
  await launchFromForm(page, { ...SMALL, Name: "Watched", Seed: "1" });

  await page.getByRole("link", { name: "Episode 1.1" }).click();
  await expect(card(page, "Transcript")).toContainText("The agent has not started.");
  await letEpisodesPlay();
  await expect(card(page, "Transcript")).toContainText(/write_file.*submit_job.*Submitted a valid job/s);
  await expect(card(page, "Reward")).toContainText("validation = 0.9 ^");
  await expect(card(page, "Job")).toContainText(/Score before\s*0\.\d\d \d+% cut off\s*Score after\s*[01]\.\d\d/);
  await expect(card(page, "Job").locator(".recharts-line-dot").first()).toBeVisible();
  await card(page, "Files").getByRole("tab", { name: "environment.py" }).click();
  await expect(card(page, "Files")).toContainText('"prompt": prompt');

  await page.getByRole("link", { name: "Watched" }).click();
  const points = (title: string) => card(page, title).locator(".recharts-line-dot");
  await expect(card(page, "Reward")).toContainText("The curve starts after the first step.");
  const letMoreEpisodesPlay = await hold("playEpisode");
  await letAgentUpdate();
  await expect(points("Reward")).toHaveCount(1);
  await letMoreEpisodesPlay();
  await expect(points("Reward")).toHaveCount(2);
  await expect(points("Components")).toHaveCount(6);
  const lines = card(page, "Components").locator(".recharts-line-curve");
  for (const line of await lines.all()) await expect(line).toHaveCSS("stroke", /^rgb/);
  await expect(page.getByText("completed", { exact: true })).toBeVisible();

  const listed = card(page, "Steps").getByRole("row", { name: /^Step 1 / });
  const reward = Number(await listed.getByRole("cell").nth(2).textContent());
  await listed.getByRole("link").click();
  await expect(card(page, "Group 1").getByRole("link")).toHaveCount(4);
  const added = card(page, "Reward breakdown").locator("td:last-child");
  const [total = 0, ...terms] = (await added.allTextContents()).map(Number).reverse();
  expect(terms.length).toBeGreaterThanOrEqual(3);
  expect(sum(terms)).toBeCloseTo(total, 2);
  expect(Math.abs(total - reward)).toBeLessThan(0.006);
  expect(loads).toBe(1);

  await page.getByRole("link", { name: "Fork", exact: true }).click();
  await page.getByLabel("Steps", { exact: true }).fill("1");
  await page.getByLabel("Turns", { exact: true }).fill("1");
  await page.getByRole("button", { name: "Launch run" }).click();
  await expect(page.getByRole("heading", { name: "Fork of Watched" })).toBeVisible();
  await expect(page.getByRole("link", { name: "checkpoint 1" })).toBeVisible();
});

test("a run is paused, resumed and cancelled, and the list in another tab follows", async ({ page, context, hold }) => {
  await hold("playEpisode");
  const list = await context.newPage();
  await list.goto("/");
  await launchFromForm(page, { ...SMALL, Name: "Steered" });
  const row = list.getByRole("row", { name: "Steered" });

  await page.getByRole("button", { name: "Pause" }).click();
  await expect(row).toContainText("paused");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(row).toContainText("running");
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("alertdialog").getByRole("button", { name: "Cancel run" }).click();
  await expect(row).toContainText("cancelled");
  await expect(page.getByRole("button", { name: "Pause" })).toBeHidden();
});

test("the form names a bad setting, and warns that nano cannot follow new instructions", async ({ page }) => {
  await page.goto("/runs/new");
  await page.getByLabel("Group size").fill("1");
  await expect(page.getByText("Fix first: Group size")).toBeVisible();
  await expect(page.getByRole("button", { name: "Launch run" })).toBeDisabled();
  await page.getByLabel("Group size").fill("2");
  await page.getByLabel("Instructions").fill("Be brief.");
  await expect(page.getByText("cannot follow new instructions")).toBeVisible();
  await expect(page.getByRole("button", { name: "Launch run" })).toBeEnabled();
});

test("markup in a transcript is found by search, and shown as written", async ({ page }) => {
  const text = "<scratchpad>y</scratchpad> <script>throw 1</script> 你好 内部";
  await launchFromForm(page, { ...SMALL, Steps: "1", Name: "Markup", Instructions: text, Turns: "1" });
  await expect(page.getByText("completed", { exact: true })).toBeVisible();
  await card(page, "Find episodes").getByRole("textbox").fill("内部");
  await card(page, "Find episodes").getByRole("link", { name: "Episode 1.1" }).click();
  await card(page, "Transcript").getByText("Instructions").click();
  await expect(page.getByText(text)).toBeVisible();
});

test("the theme follows the system until it is chosen, and is then remembered", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByLabel("Light theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});

test("a link to nothing says so", async ({ page }) => {
  await page.goto("/runs/nothing");
  await expect(page.getByText('There is no run "nothing".')).toBeVisible();
  await page.goto("/episodes/nothing");
  await expect(page.getByText('There is no episode "nothing".')).toBeVisible();
});
