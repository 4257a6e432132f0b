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
    // A page in a new process would compile all its scripts again, which doubles the cost of loading it.
    reuseContext: true,
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
  },
});
