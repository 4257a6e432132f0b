/** W&B has no public API for logging, so its own SDK does that, in a venv that is made on first use. */
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "@trainwright/core";
import { ensureVenv, keyedSettings, readEnv, runProgram, type TrackerEnv } from "@trainwright/services";
import type { Tracker } from "./tracker.ts";

const REQUIREMENT = "wandb==0.32.0";
const SCRIPT = fileURLToPath(new URL("send_to_wandb.py", import.meta.url));
const TIMEOUT_MS = 120_000;

export const wandb = (env: TrackerEnv): Tracker => ({
  // Each send starts the SDK, which takes a second or two of a core.
  restMs: 30_000,
  async send(run, sent, signal) {
    const settings = readEnv();
    const python = await ensureVenv(settings, "wandb", [REQUIREMENT]);
    // Offline, each send makes a folder of its own, and nobody is watching.
    if (env.WANDB_MODE === "offline" && run.status === "running") return { url: null, sent };

    const folder = await mkdtemp(join(tmpdir(), "trainwright-wandb-"));
    const records = env.WANDB_DIR ?? (env.WANDB_MODE === "offline" ? settings.TRAINWRIGHT_HOME : folder);
    const file = join(folder, "run.json");
    try {
      await mkdir(records, { recursive: true });
      await writeFile(file, JSON.stringify({ ...run, points: run.points.filter(({ key }) => !sent.includes(key)) }));
      const own = Object.fromEntries(Object.entries(env).filter(([name, value]) => name.startsWith("WANDB_") && value));
      const options = {
        env: { ...keyedSettings(settings), ...own, WANDB_DIR: records, WANDB_ERROR_REPORTING: "false" },
        ...{ cwd: folder, timeout: TIMEOUT_MS, signal },
      };
      const output = await runProgram([python, "-P", SCRIPT, file], options).catch((error: unknown) => {
        throw new Error(messageOf(error).split("\n").slice(1).at(-1) || "It did not answer.");
      });
      return { url: JSON.parse(output), sent: run.points.map(({ key }) => key) };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  },
});
