import { existsSync } from "node:fs";
import { chromium } from "@playwright/test";
import type { Env } from "@trainwright/services";
import { onPath, packageProgram, runProgram, succeeds } from "@trainwright/services";

/** The tests need no connection but to the app. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Chromium without its own windows and services, which would start again for each test. */
const HEADLESS_SHELL = "chromium-headless-shell";

export function findChromium(env: Env): string | undefined {
  const installed = [HEADLESS_SHELL, "chromium", "google-chrome"].flatMap((name) => onPath(env, name));
  return process.env.CHROMIUM_PATH || [...installed, chromium.executablePath()].find((path) => existsSync(path));
}

/** As root, the distribution's package, which brings its own libraries. Otherwise Playwright's download. */
export async function ensureChromium(env: Env): Promise<void> {
  if (findChromium(env)) return;
  console.error("Installing Chromium…");
  if (process.getuid?.() === 0 && (await succeeds(runProgram(["apt-get", "update"])))) {
    const install = ["apt-get", "install", "--yes", "--no-install-recommends", HEADLESS_SHELL] as const;
    await succeeds(runProgram(install, { env: { DEBIAN_FRONTEND: "noninteractive" } }));
  }
  if (!findChromium(env)) await runProgram([packageProgram("playwright"), "install", "chromium"], { show: true });
}
