import { expect } from "@playwright/test";
import { sum } from "@trainwright/core";
import { cableTo } from "../support/cable.ts";
import { call, startChatApi } from "../support/chat-api.ts";
import { logIn } from "../support/log-in.ts";
import { card, choose, dots, downloaded, launchFromForm, test } from "./fixtures.ts";

const SMALL = { Steps: "2", "Groups per step": "1", "Group size": "4", "Steps off-policy": "0" };

test("a run launched from the form is watched live, down to one episode's arithmetic", async ({ page, hold }) => {
  let loads = 0;
  page.on("load", () => loads++);
  const letEpisodesPlay = await hold("playEpisode");
  const letAgentUpdate = await hold("updateAgent");
  await launchFromForm(page, { ...SMALL, Name: "Watched", Seed: "1" });

  await expect(card(page, "Now")).toContainText(/4 queued.*Step 1 waits for 1 group to finish/);
  await page.getByRole("link", { name: "Episode 1.1" }).click();
  await expect(card(page, "Transcript")).toContainText("The agent has not started.");
  await letEpisodesPlay();
  await expect(card(page, "Transcript")).toContainText(/write_file.*submit_job.*Submitted a valid job/s);
  await expect(card(page, "Reward")).toContainText("validation = 0.9 ^");
  await expect(card(page, "Job")).toContainText(/Score before\s*0\.\d\d \d+% cut off\s*Score after\s*[01]\.\d\d/);
  await expect(dots(card(page, "Job"), "reward").first()).toBeVisible();
  await card(page, "Files").getByRole("tab", { name: "environment.py" }).click();
  await expect(card(page, "Files")).toContainText('"prompt": prompt');

  await page.getByRole("link", { name: "Watched" }).click();
  const points = dots(card(page, "Reward"), "reward");
  await expect(card(page, "Reward")).toContainText("The curve starts after the first step.");
  await expect(card(page, "Now")).toContainText("Step 1 has its groups, and waits for the update.");
  const letMoreEpisodesPlay = await hold("playEpisode");
  await letAgentUpdate();
  await expect(points).toHaveCount(1);
  await expect(page.getByRole("main")).toContainText(/Time leftabout \d+ (s|min)Spent\$0.00/);
  await letMoreEpisodesPlay();
  await expect(points).toHaveCount(2);
  await expect(page.getByText("completed", { exact: true })).toBeVisible();

  await page.getByRole("tab", { name: "details" }).click();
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
  await choose(page, "More", "Cancel");
  await page.getByRole("alertdialog").getByRole("button", { name: "Cancel run" }).click();
  await expect(row).toContainText("cancelled");
  await expect(page.getByRole("button", { name: "Pause" })).toBeHidden();
});

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("text streams, scrolling follows until the reader leaves, and a dropped connection catches up", async ({
  page,
  context,
  addresses,
  db,
  complaints,
}) => {
  const [first, second, third] = [gate(), gate(), gate()];
  const lines = (name: string) => `${`${name}\n`.repeat(60)}${name} ends\0`;
  const look = [call("list_files")];
  const turns = [
    { reasoning: "Let me think.", text: [lines("first"), first.opened], calls: look },
    { text: [lines("second"), second.opened], calls: look },
    { text: [lines("third"), third.opened], calls: look },
    { text: ["Unseen."], calls: look },
    { text: ["x".repeat(5 << 20)] },
  ];
  const api = await startChatApi(({ turn }) => turns[turn] ?? {});
  const sizes = { Steps: "1", "Groups per step": "1", "Group size": "1" };
  await launchFromForm(page, { Model: "anthropic:scripted", Endpoint: api.url, Name: "Streamed", ...sizes });
  const cable = await cableTo(page.url());
  await logIn(context, { ...addresses, webUrl: cable.url });
  await page.goto(cable.url + (await page.getByRole("link", { name: "Episode 1.1" }).getAttribute("href")));
  const [log, writing] = [page.getByRole("log"), page.locator("[aria-busy=true]")];
  const fromEnd = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);

  await expect(writing).toContainText("Reasoning");
  await expect(page.getByText("Let me think.")).toBeHidden();
  first.open();
  await expect(writing).toContainText("second ends␀");
  await expect.poll(fromEnd).toBeLessThan(5);

  await log.hover();
  await page.mouse.wheel(0, -100_000);
  await expect.poll(() => log.evaluate((box) => box.scrollTop)).toBe(0);
  second.open();
  await expect(writing).toContainText("third ends");
  expect(await log.evaluate((box) => box.scrollTop)).toBe(0);
  await page.getByRole("button", { name: "Follow" }).click();
  await expect.poll(fromEnd).toBeLessThan(5);

  await context.setOffline(true);
  cable.cut();
  third.open();
  await expect.poll(() => db.run.count({ where: { name: "Streamed", status: "completed" } })).toBe(1);
  await expect(log).not.toContainText("Unseen.");
  await context.setOffline(false);
  await expect(log).toContainText("Cut off in the middle of a turn");
  expect((await log.textContent())?.match(/(first|second|third) ends|Unseen/g)).toEqual([
    "first ends",
    "second ends",
    "third ends",
    "Unseen",
  ]);
  await expect(log.getByRole("group", { name: "list_files" })).toHaveText(Array(4).fill(/environment.py\s+job.toml/));
  for (const complaint of complaints.splice(0)) expect(complaint).toContain("net::ERR_");

  await expect(page.getByRole("button", { name: "Show all 1,000,000 characters" })).toBeVisible();
  expect(await downloaded(page, () => page.getByRole("button", { name: "Download (1.0 MB)" }).click())).toBe(
    "x".repeat(1e6),
  );
  await page.getByRole("link", { name: "Leaderboard" }).click();
  await expect(page.getByRole("row", { name: "Streamed" })).toContainText(/anthropic:scripted.*-0\.10.*unknown.*0%/);
  api.close();
});
