import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** A failure counts as not yet, as Postgres may be down. */
export async function until(condition: () => Promise<unknown> | unknown, timeoutMs = 900_000): Promise<boolean> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(POLL_MS)) {
    if (
      await Promise.resolve()
        .then(condition)
        .catch(() => false)
    )
      return true;
  }
  return false;
}
