import { expect } from "@playwright/test";
import { TASK, withSteps } from "../support/jobs.ts";
import { adding, LESSONS, startLearner } from "../support/playbook.ts";
import { card, runEnds, test } from "./fixtures.ts";

test("a playbook's page shows each step's edits with their episodes, and forks an edited one", async ({
  page,
  api,
}) => {
  const [job, markup] = [withSteps(TASK.referenceJob, 1), "<b>Stay text</b>"];
  const learner = await startLearner({ poor: job, good: job }, () => adding(LESSONS.good, markup, LESSONS.good));
  const size = { steps: 1, groupsPerStep: 1, groupSize: 2, playbook: { start: "Mine", checks: 1, tests: 0 } };
  const reward = { qualityWeight: 0, speedWeight: 0 };
  const run = await api.runs.launch({
    config: { preset: "playbook", agent: learner.agent, tasks: [TASK.name], reward, ...size },
  });
  await page.goto(`/runs/${run.runId}`);
  await runEnds(api, run);

  const playbook = card(page, "Playbook after step 1");
  await expect(playbook.locator("ins")).toContainText([LESSONS.good, markup]);
  await expect(card(page, "Edits of step 1")).toContainText(
    /Kept 2 edits.*Refused. The playbook has that line already/,
  );
  const [episodeId] = (await api.playbooks.get(run)).checkpoints[1]?.lines[1]?.source?.episodeIds ?? [];
  await expect(playbook.getByRole("link", { name: /^episode/ }).first()).toHaveAttribute(
    "href",
    `/episodes/${episodeId}`,
  );
  const skill = await page.request.get(
    String(await playbook.getByRole("link", { name: "Download" }).getAttribute("href")),
  );
  expect(await skill.text()).toMatch(/training-playbook\/SKILL.md.*Stay text/s);

  await playbook.getByRole("link", { name: "Edit and fork" }).click();
  await expect(page.getByLabel("First playbook", { exact: true })).toHaveValue(`Mine\n- ${LESSONS.good}\n- ${markup}`);
  await page.getByLabel("First playbook", { exact: true }).fill(`- ${LESSONS.good}\nNew`);
  await page.getByRole("button", { name: "Launch run" }).click();
  await page.waitForURL(/runs\/\w{20}/);
  await runEnds(api, { runId: String(new URL(page.url()).pathname.split("/").at(-1)) });
  await page.getByRole("button", { name: "Earlier playbook" }).click();
  await expect(card(page, "Playbook at the start")).toContainText(/From step 1 of an earlier run.*NewWritten by hand/);
  learner.close();
});
