import { expect, test } from "@playwright/test";
import { commandJson, servicesAreRunning, startCommand } from "../support/cli.ts";
import { temporaryHome } from "../support/home.ts";

test("up serves the app behind its login, launches a first run, shares its services, and keeps its data", async ({
  page,
}) => {
  const home = await temporaryHome();
  const { child, output, ended } = startCommand(home, "up", { TRAINWRIGHT_PASSWORD: "a long enough password" });
  try {
    await expect.poll(() => output.stdout, { timeout: 280_000 }).toContain("Ctrl-C stops everything");
    const [runUrl = "", runId] = output.stdout.match(/http:\S+\/runs\/(\w+)/) ?? [];
    await page.goto(runUrl);
    for (const password of ["a wrong one", "a long enough password"]) {
      await page.getByLabel("Password").fill(password);
      await page.getByLabel("Password").press("Enter");
      await expect(page.getByText("That is not the password")).toHaveCount(password === "a wrong one" ? 1 : 0);
    }
    await expect(page.getByRole("heading", { name: "First nano run" })).toBeVisible();
    await commandJson(home, `cancel ${runId}`);
    await expect(page.getByRole("button", { name: "Pause" })).toBeHidden();

    child.kill("SIGINT");
    expect([(await ended).code, servicesAreRunning(home)]).toEqual([0, false]);
    await expect(page.getByText("The server cannot be reached")).toBeVisible();
    expect(await commandJson(home, "runs")).toMatchObject([{ runId, status: "cancelled" }]);
  } finally {
    child.kill();
    await ended.then(home.remove);
  }
});
