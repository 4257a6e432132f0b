import { expect } from "@playwright/test";
import { DEFAULT_RUN_CONFIG, newEpisodes, parseToml, RunConfig } from "@trainwright/core";
import { card, choose, downloaded, openAll, runEnds, test } from "./fixtures.ts";
import { numbersIn } from "./stored.ts";

const toml = (text: string) => ({ name: "run.toml", mimeType: "text/plain", buffer: Buffer.from(text) });
const configIn = (text: string) => RunConfig.parse((parseToml(text) as { value: object }).value);

test("the form follows its preset, names a bad setting in place, and survives a reload", async ({ page }) => {
  await page.goto("/runs/new?mode=train");
  await openAll(page);
  const size = page.getByLabel("Group size", { exact: true });
  await page.getByRole("radio", { name: "local" }).check();
  await expect(size).toHaveAccessibleDescription(/compared with each other\. Default: 4\./);
  await page.getByRole("radio", { name: "nano" }).check();
  await size.fill("1");
  await expect(size).toHaveAccessibleDescription(/must be at least 2.*Default: 8/);
  await expect(page.getByRole("button", { name: "Launch run" })).toBeDisabled();
  await page.getByRole("button", { name: "Reset group size" }).click();
  await page.getByLabel("Instructions", { exact: true }).fill("Be brief & 简短.");
  await expect(page).toHaveURL(/#.*episode.instructions=Be/);

  await page.reload();
  await expect(page.getByRole("button", { name: /^Episode 1 changed Instructions/ })).toBeVisible();
  await page.getByRole("searchbox").fill("system prompt");
  await expect(size).toBeHidden();
  await expect(page.getByLabel("Instructions", { exact: true })).toHaveValue("Be brief & 简短.");
  await expect(page.getByText("cannot follow new instructions")).toBeVisible();
  await expect(page.getByRole("button", { name: "Launch run" })).toBeEnabled();
});

test("before the start come an estimate and checks, and a failed check holds the launch", async ({
  page,
  db,
  trained,
}) => {
  await page.goto("/runs/new#steps=500&heldOutFamilies=");
  await expect(card(page, "Estimate")).toContainText(
    /Episodes8,000Time.*Cost\$0.00What it rests on.*pace of its steps. From Trained/,
  );
  const { preparedAt, steps } = await db.run.findUniqueOrThrow({
    where: { id: trained.runId },
    include: { steps: { where: { number: 10 } } },
  });
  const time = await card(page, "Estimate").getByRole("definition").nth(1).textContent();
  const hours = Number(numbersIn(time)[0]) / (/^[\d.]+ min/.test(String(time)) ? 60 : 1);
  const scored = await db.episode.count({ where: { runId: trained.runId, status: "scored" } });
  const times = newEpisodes(DEFAULT_RUN_CONFIG, 8000) / newEpisodes(DEFAULT_RUN_CONFIG, scored);
  expect(hours).toBeCloseTo((times * (Number(steps[0]?.trainedAt) - Number(preparedAt))) / 3_600_000, 0.99);
  await expect(card(page, "Checks").getByRole("img", { name: "Passed" })).toHaveCount(3);
  await expect(card(page, "Checks")).toContainText("2 nodes on cpu");

  const runs = await db.run.count();
  await page.getByLabel("Model", { exact: true }).fill("openai:model");
  await page.getByLabel("Model", { exact: true }).press("Enter");
  await expect(card(page, "Checks")).toContainText("OPENAI_API_KEY is not set");
  await expect(page.getByRole("button", { name: "Launch run anyway" })).toBeEnabled();
  await expect(card(page, "Estimate")).toContainText(/Costunknown.*openai:model has no known price/);
  expect(await db.run.count()).toBe(runs);
});

test("a config goes out and comes in as TOML, and a run is copied", async ({ page, api, trained }) => {
  const { config } = await api.runs.get(trained);
  await page.goto(`/runs/${trained.runId}`);
  const exported = await downloaded(page, () => choose(page, "Export", "Config"));
  expect(configIn(exported)).toEqual(config);

  await choose(page, "More", "Copy");
  const shown = async () =>
    configIn(await downloaded(page, () => page.getByRole("button", { name: "Export TOML" }).click()));
  expect(await shown()).toEqual({ ...config, name: "Copy of Trained" });

  await page.getByLabel("A config file").setInputFiles(toml("stepz = 3"));
  await expect(page.getByText("run.toml: unknown key stepz")).toBeVisible();
  await expect(page.getByLabel("Steps", { exact: true })).toHaveValue("10");
  const text = 'preset = "local"\nsteps = 7\n[episode.template]\n"notes.md" = "Read me"\n';
  await page.getByLabel("A config file").setInputFiles(toml(text));
  await expect(page.getByRole("radio", { name: "local" })).toBeChecked();
  expect(await shown()).toEqual(configIn(text));
});

test("runs are renamed, annotated, filtered, sorted, archived and deleted", async ({
  page,
  context,
  complaints,
  api,
  db,
  trained,
}) => {
  const run = await api.runs.launch({
    config: { tasks: ["ledger-3"], heldOutFamilies: [], steps: 1, groupSize: 2, episode: { maxTurns: 1 } },
  });
  await runEnds(api, run);
  await page.goto(`/runs/${run.runId}?tab=details`);
  await choose(page, "More", "Rename");
  await page.getByRole("dialog").getByLabel("Name").fill(" ");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("The name must not be empty");
  for (const complaint of complaints.splice(0)) expect(complaint).toContain("400");
  await page.getByRole("dialog").getByLabel("Name").fill("Trained badly");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Trained badly" })).toBeVisible();
  await page.getByRole("textbox", { name: "Notes" }).fill("Only ОДИН turn.");
  await expect(card(page, "Notes").getByRole("status")).toHaveText("Saved");
  await page.route(/runs\.edit/, () => {});
  await page.getByRole("textbox", { name: "Notes" }).fill("Only ОДИН turn.\nTyped here.");
  await api.runs.edit({ ...run, notes: "Only ОДИН turn.\nTyped elsewhere." });
  await page.reload();
  await page.unrouteAll();
  await page.reload();
  await expect(card(page, "Notes").getByRole("status")).toHaveText("Not saved");
  await expect(page.getByLabel("What is saved now")).toHaveValue("Only ОДИН turn.\nTyped elsewhere.");
  await page.getByRole("button", { name: "Replace it with mine" }).click();
  await expect(card(page, "Notes").getByRole("status")).toHaveText("Saved");
  expect((await api.runs.get(run)).notes).toBe("Only ОДИН turn.\nTyped here.");
  for (const complaint of complaints.splice(0)) expect(complaint).toMatch(/409.*runs.edit/);

  const names = page.getByRole("table").getByRole("link");
  await page.goto("/?q=одиН");
  await expect(names).toHaveText(["Trained badly"]);
  await page.getByRole("searchbox").fill("trained");
  await expect(names).toHaveText(["Trained badly", "Trained"]);
  await page.getByRole("button", { name: "Latest reward" }).click();
  await expect(names).toHaveText(["Trained", "Trained badly"]);
  const rewards = (await api.runs.get(trained)).steps.map(({ reward }) => reward?.toFixed(2));
  await expect(page.getByRole("img", { name: `From ${rewards[0]} to ${rewards[9]}` })).toBeVisible();

  await names.last().click();
  await choose(page, "More", "Archive");
  await expect(page.getByText("archived", { exact: true })).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("row", { name: "Trained badly" })).toContainText("archived");
  await page.getByRole("searchbox").fill("");
  await expect(page.getByRole("link", { name: "Trained badly" })).toBeHidden();
  await page.getByLabel("Status").selectOption("archived");
  await page.getByRole("link", { name: "Trained badly" }).click();
  const [elsewhere, list] = [await context.newPage(), await context.newPage()];
  await elsewhere.goto(`/runs/${run.runId}`);
  await list.goto(`/?picked=${run.runId},${trained.runId}`);
  await expect(elsewhere.getByRole("heading", { name: "Trained badly" })).toBeVisible();
  await expect(list.getByRole("link", { name: "Compare 2 runs" })).toBeVisible();
  await choose(page, "More", "Delete");
  await page.getByRole("button", { name: "Delete run" }).dblclick();
  await expect(elsewhere.getByText("It may have been deleted.")).toBeVisible();
  await expect(list.getByText("ticked to compare has been deleted")).toBeVisible();
  await expect(list.getByRole("link", { name: "Compare 2 runs" })).toBeHidden();
  await expect(page.getByRole("heading", { name: "Runs" })).toBeVisible();
  expect(await db.episode.count({ where: { runId: run.runId } })).toBe(0);
  await Promise.all([elsewhere.close(), list.close()]);
  for (const complaint of complaints.splice(0)) expect(complaint).toContain("404");
});

test("a setting that cannot work is named at its field, in plain words, and only while it is wrong", async ({
  page,
  db,
  trained,
}) => {
  const runs = await db.run.count();
  const field = (label: string) => page.getByLabel(label, { exact: true });
  await page.goto("/runs/new?mode=train");
  await openAll(page);
  await field("Path of a new file").fill("notes.md");
  await page.keyboard.press("Enter");
  await expect(page.locator("summary", { hasText: "notes.md" })).toBeVisible();
  for (const [label, text, error] of [
    ["Steps", "", /^must be a number/],
    ["Steps", "1.5", /^must be a whole number/],
    ["Only these tasks", "nothing", /^there is no task "nothing"\. changed/],
    ["Model", "/no/such/folder", /no\/such\/folder/],
    ["LoRA modules", "q_proj, nothing", /^nano-agent has no nothing\. Choose from .*q_proj/],
  ] as const) {
    await field(label).fill(text);
    await expect(field(label)).toHaveAccessibleDescription(error);
    await page.getByRole("button", { name: `Reset ${label.toLowerCase()}`, exact: true }).click();
    await expect(field(label)).toHaveAttribute("aria-invalid", "false");
  }
  await page.getByRole("group", { name: "Families" }).getByRole("checkbox", { name: "triage" }).check();
  for (const term of ["Validation", "Quality", "Speed"]) await field(`${term} weight`).fill("0");
  await expect(page.getByRole("group", { name: "Held out" })).toContainText("triage is held out");
  await expect(field("Quality weight")).toHaveAccessibleDescription(/must be above 0/);
  await expect(page.getByRole("button", { name: "Launch run" })).toBeDisabled();

  await page.goto(`/runs/new?from=${trained.runId}#agent.loraRank=4`);
  await expect(field("LoRA rank")).toHaveAccessibleDescription(/must stay 8/);
  expect(await db.run.count()).toBe(runs);
});

test("an LLM is measured in five clicks, and a double click starts one run", async ({ page, api, db, hold }) => {
  await hold("prepareRun");
  await page.goto("/");
  await page.getByRole("link", { name: "New run" }).click();
  await page.getByRole("heading", { name: "What do you want to do?" }).waitFor();
  await page.getByRole("link", { name: "Measure an LLM" }).click();
  await choose(page, "Pick", "nano-agent");
  await page.getByRole("button", { name: "Launch run" }).dblclick();
  await expect(page.getByRole("heading", { name: "Evaluation of nano-agent on hard" })).toBeVisible();
  const runs = await db.run.findMany({ where: { name: "Evaluation of nano-agent on hard" } });
  expect(runs).toHaveLength(1);
  await api.runs.cancel({ runId: String(runs[0]?.id) });
});
