import type { SandboxedProcess } from "./sandboxed-process.ts";
import type { Sandbox } from "./sandboxes.ts";

/** Long enough that the next one's start does not compete with the job that has just begun. */
const REFILL_AFTER_MS = 200;

/** After a job, keeps one runner started, so that a node does not wait for Python. Each runner still serves one job. */
export function withSpare(sandbox: Sandbox): Sandbox & { close(): Promise<void> } {
  let spare: SandboxedProcess | undefined;
  let refill: NodeJS.Timeout | undefined;
  function startSpare(): void {
    try {
      spare ??= sandbox.start();
    } catch {
      // The job that finds no spare meets the same fault, and reports it.
    }
  }
  return {
    ...sandbox,
    start(packages) {
      if (packages) return sandbox.start(packages);
      const taken = spare ?? sandbox.start();
      spare = undefined;
      clearTimeout(refill);
      refill = setTimeout(startSpare, REFILL_AFTER_MS);
      return taken;
    },
    async close() {
      clearTimeout(refill);
      await spare?.close();
    },
  };
}
