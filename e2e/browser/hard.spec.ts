import { expect } from "@playwright/test";
import { formatScore } from "@trainwright/core";
import { Outsider } from "../support/outside.ts";
import { card, downloaded, runEnds, test } from "./fixtures.ts";

test("an episode of hard shows its scale and what was planted, and its board compares and exports", async ({
  page,
  api,
}) => {
  const states = [];
  for (const agent of ["idler", "twin"]) {
    const client = new Outsider(api, { tasks: ["hard.choosing-data"], groupsPerStep: 1 });
    const { state } = await client.start({ suite: "hard", agent });
    await page.goto(`/episodes/${state?.episodeId}`);
    await expect(page.getByRole("main")).toContainText("steps = 58");
    await client.call("submit_job");
    await runEnds(api, { runId: String(state?.runId) });
    states.push(state);
  }
  const { scale, reward } = await api.episodes.get({ episodeId: String(states[1]?.episodeId) });
  await expect(card(page, "Reward")).toContainText(`Solved job${scale?.solved.toFixed(3)}`);
  await expect(card(page, "What was planted")).toContainText(/always asks for.*holds across the home.*mended/s);

  await page.getByRole("link", { name: "Leaderboard" }).click();
  const board = page.getByRole("region").filter({ hasText: "tasks: hard.choosing-data" });
  await expect(board.getByRole("columnheader", { name: "choosing-data" })).toBeVisible();
  await board.getByLabel("instance by instance with").selectOption(String(states[0]?.runId));
  await expect(board).toContainText("Over 1 instance, the first earns 0.00");
  const table = await downloaded(page, async () => {
    await board.getByRole("button", { name: "Export" }).click();
    await page.getByRole("menuitem", { name: "Markdown" }).click();
  });
  expect(table).toMatch(RegExp(`^### Suite hard.*mcp:twin \\| ${formatScore(reward)} `, "s"));
});
