import { defineConfig } from "@playwright/test";
import { readEnv } from "@trainwright/services";
import { CHROMIUM_FLAGS, findChromium } from "../support/chromium.ts";

export default defineConfig({
  // These only end a hang. No test measures speed.
  timeout: 300_000,
  expect: { timeout: Number(process.env.TEST_WAIT_MS ?? 120_000) },
  workers: 1,
  reporter: "list",
  outputDir: "../../test-results",
  use: {
    launchOptions: { executablePath: findChromium(readEnv()), args: CHROMIUM_FLAGS },
    screenshot: "only-on-failure",
  },
});
