import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import type { AxeResults } from "axe-core";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

/** A rule whose findings would be too mild to fail a test is not run. */
const RUN_AXE = `axe.run({
  resultTypes: ["violations"],
  rules: Object.fromEntries(
    axe._audit.rules.filter(({ impact }) => /minor|moderate/.test(impact)).map(({ id }) => [id, { enabled: false }]),
  ),
}).then(({ violations }) => ({ violations }))`;

async function expectAccessible(page: Page, where: string) {
  const { violations } = await page.evaluate<AxeResults>(RUN_AXE);
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect
    .soft(
      serious.map(({ id, nodes: [node] }) => `${id}: ${node?.html} ${node?.failureSummary}`),
      where,
    )
    .toEqual([]);
}

async function expectToFit(page: Page, where: string, width: number) {
  await page.setViewportSize({ width, height: 800 });
  await expect
    .poll(() => page.locator("html").evaluate((html) => html.scrollWidth), `${where} at ${width} px`)
    .toBe(width);
}

/** In light on a desktop, and in dark on a phone. */
export async function expectToLookRight(page: Page, where: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await page.evaluate(AXE);
  for (const [colorScheme, width] of [
    ["light", 1024],
    ["dark", 375],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    await expectToFit(page, where, width);
    await expectAccessible(page, `${where} in ${colorScheme}`);
  }
}
