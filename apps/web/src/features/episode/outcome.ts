import type { Episode, Job } from "~/data/trpc.tsx";
import type { Tone } from "~/ui/tone.ts";

/** Where an episode has got to, or how it ended, in a word or two. */
export function outcomeOf(
  { status, attempts, uplift }: Pick<Episode, "status" | "attempts" | "uplift">,
  job: Pick<Job, "status"> | null | undefined,
): { label: string; tone: Tone } {
  if (status === "queued" || status === "cancelled") return { label: status, tone: "neutral" };
  if (status === "errored") return { label: status, tone: "bad" };
  if (status === "playing") return { label: "writing", tone: "active" };
  if (status === "waiting") {
    if (job?.status === "queued") return { label: "job queued", tone: "neutral" };
    return { label: job?.status === "training" ? "training" : "scoring", tone: "active" };
  }
  if (job?.status === "crashed") return { label: "crashed", tone: "bad" };
  if (uplift !== null)
    return uplift > 0 ? { label: "beat baseline", tone: "good" } : { label: "no uplift", tone: "neutral" };
  return { label: attempts === 0 ? "never submitted" : "invalid", tone: "warn" };
}
