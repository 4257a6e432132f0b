import { test as base, expect, type Page } from "@playwright/test";
import { connectBus, type QueueName } from "@trainwright/queue";
import { type Addresses, SERVICES } from "../../apps/cli/src/services/stack.ts";
import { startServices } from "../support/home.ts";

interface Fixtures {
  /** Holds back one kind of work until the returned function is called, so that a page can be seen before it. */
  hold(queue: QueueName): Promise<() => Promise<void>>;
}

export const test = base.extend<Fixtures, { addresses: Addresses }>({
  addresses: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const { addresses, stop } = await startServices([...SERVICES]);
      await use(addresses);
      await stop();
    },
    { scope: "worker", timeout: 900_000 },
  ],
  baseURL: ({ addresses }, use) => use(addresses.webUrl),

  async context({ context }, use) {
    const errors: string[] = [];
    context.on("weberror", (error) => errors.push(String(error.error())));
    await use(context);
    expect(errors).toEqual([]);
  },

  async hold({ addresses }, use) {
    const bus = connectBus(addresses.redisUrl, () => {});
    const held = new Set<QueueName>();
    await use(async (name) => {
      held.add(name);
      await bus.queues.get(name).pause();
      return () => bus.queues.get(name).resume();
    });
    for (const name of held) await bus.queues.get(name).resume();
    await bus.close();
  },
});

export async function launchFromForm(page: Page, fields: Record<string, string>): Promise<void> {
  await page.goto("/");
  await page.getByRole("link", { name: "New run" }).click();
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
  await page.getByLabel("Only these tasks").fill("multi-hop-2");
  const heldOut = page.getByRole("group", { name: "Held out" }).getByRole("checkbox", { name: "triage" });
  if (await heldOut.isVisible()) await heldOut.uncheck();
  await page.getByRole("button", { name: "Launch run" }).click();
  await expect(page.getByRole("heading", { name: fields.Name, exact: true })).toBeVisible();
}

export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
