import type { SandboxedProcess } from "./sandboxed-process.ts";
import type { Sandbox } from "./sandboxes.ts";

/** Long enough that the next one's start does not compete with the job that has just begun. */
const REFILL_AFTER_MS = 200;

/** Keeps one runner started, so that a node does not wait for Python to start. Each runner still serves one job. */
export function withSpare(sandbox: Sandbox): Sandbox & { close(): Promise<void> } {
  let spare: SandboxedProcess | undefined;
  const refill = setTimeout(() => {
    try {
      spare ??= sandbox.start();
    } catch {
      // The job that finds no spare meets the same fault, and reports it.
    }
  }, REFILL_AFTER_MS);
  return {
    name: sandbox.name,
    start() {
      const taken = spare ?? sandbox.start();
      spare = undefined;
      refill.refresh();
      return taken;
    },
    async close() {
      clearTimeout(refill);
      await spare?.close();
    },
  };
}
