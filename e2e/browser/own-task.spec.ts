import { readFile } from "node:fs/promises";
import { expect, type Route } from "@playwright/test";
import { unzipSync } from "fflate";
import { PEOPLE_CSV } from "../support/jobs.ts";
import { card, test } from "./fixtures.ts";

const csv = (text: string) => ({ name: "My People.csv", mimeType: "text/csv", buffer: Buffer.from(text) });

test("from uploading a CSV to downloading a model", async ({ page, complaints }) => {
  await page.goto("/");
  await page.getByRole("link", { name: "Train a model for my task" }).click();
  await page.getByLabel("File", { exact: true }).setInputFiles(csv(PEOPLE_CSV.replace("answer", "person")));
  await expect(card(page, "Preview")).toContainText("Line 1 has no answer column (answer, target, output, label)");
  await expect(page.getByRole("button", { name: "Save task" })).toBeDisabled();
  await page.getByLabel("Answer column").fill("person");
  await page.getByLabel("Base models").fill("nano-large");
  await expect(card(page, "Preview")).toContainText(/Majority baseline\s*0\.47.*Reply with one of: Ana, Ben/s);
  await page.getByRole("button", { name: "Save task" }).click();

  await expect(page.getByRole("heading", { name: "my-people" })).toBeVisible();
  for (const complaint of complaints.splice(0)) expect(complaint).toMatch(/400.*tasks.preview/);
  await page.getByLabel("Agent", { exact: true }).fill("openai:model");
  await expect(page.getByText(/training items.*will go to https:\/\/api.openai.com/)).toBeVisible();
  await page.getByLabel("Agent", { exact: true }).fill("");
  // The form saves its edits to the URL a moment later, which must not call off the way to the run.
  const leaving = new Promise<Route>((resolve) => page.route(/\/runs\/\w{20,}\?_rsc/, resolve, { times: 1 }));
  await page.getByRole("button", { name: "Train a model" }).click();
  const held = await leaving;
  await page.getByLabel("Base models").fill("late");
  await expect(page).toHaveURL(/#.*late/);
  await held.continue();
  await expect(card(page, "Your model")).toContainText(/Score after\s*[01]\.\d\d \d+% cut off/);
  await expect(card(page, "Jobs").getByRole("row", { name: "Reference job" })).toContainText("best");
  await expect(card(page, "Confusion matrix").getByRole("row")).toHaveCount(3);

  await page.getByRole("link", { name: "Try it" }).click();
  await page.getByLabel("Input").fill("Who is Kai's boss?");
  await page.getByRole("button", { name: "Ask both models" }).click();
  await expect(card(page, "Before training")).toBeVisible();
  await expect(card(page, "After training")).toBeVisible();

  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download model" }).click();
  const files = Object.keys(unzipSync(await readFile(await (await downloading).path())));
  expect(files.map((path) => path.split("/")[1]).sort()).toEqual([
    "",
    "README.md",
    "adapter_config.json",
    "adapter_model.safetensors",
  ]);
});
