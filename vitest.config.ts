import { defineConfig } from "vitest/config";

// These only end a hang. No test measures speed.
const poll = { timeout: Number(process.env.TEST_WAIT_MS ?? 540_000), interval: 200 };
const timeouts = { testTimeout: 600_000, hookTimeout: 300_000, expect: { poll } };

const onServices = (name: string) => ({
  test: {
    name,
    include: [`e2e/${name}/*.test.ts`],
    globalSetup: "e2e/support/global-setup.ts",
    // More than two cores can run at once, as a test spends much of its time waiting for a sweep.
    maxWorkers: 3,
    isolate: false,
    experimental: { fsModuleCache: true },
    ...timeouts,
  },
});

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["{apps,packages}/*/src/**/*.test.ts"], isolate: false, ...timeouts } },
      { test: { name: "cli", include: ["e2e/cli/*.test.ts"], maxWorkers: 2, ...timeouts } },
      onServices("integration"),
      onServices("opt-in"),
    ],
  },
});
