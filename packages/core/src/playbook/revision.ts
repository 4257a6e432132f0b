/** One step's attempt to improve a playbook, as far as it has come. Each stage is stored before the next begins. */
import { formatScore, plural } from "../format.ts";
import { type JudgedEdit, readReply } from "./edits.ts";
import type { Line } from "./lines.ts";

export interface Revision {
  /** Those that the writer is shown, in the order of their numbers. Empty if every group was tied. */
  episodeIds: string[];
  /** All but the last could not be read. */
  replies: string[];
  edits?: JudgedEdit[];
  /** The playbook with the edits that were not refused, if there are any. */
  candidate?: Line[];
  /** Mean rewards on the same new instances, with the playbook as it was and with the candidate. */
  check?: { pairs: number; before: number; after: number };
}

export type RevisionStage = "tied" | "writing" | "judging" | "unchanged" | "checking" | "kept" | "refused";

/** The means of equal rewards can differ by rounding. */
const ROUNDING = 1e-9;

export function stageOf({ episodeIds, replies, edits, candidate, check }: Revision): RevisionStage {
  if (episodeIds.length === 0) return "tied";
  if (!edits) return "edits" in readReply(replies.at(-1) ?? "") ? "judging" : "writing";
  if (!candidate) return "unchanged";
  if (!check) return "checking";
  return check.after >= check.before - ROUNDING ? "kept" : "refused";
}

export function describeRevision(revision: Revision): string {
  const { edits = [], check } = revision;
  const tried = plural(edits.filter(({ refusal }) => !refusal).length, "edit");
  const result =
    check &&
    `On ${plural(check.pairs, "new instance")}, the reward was ${formatScore(check.before)} before the change and ${formatScore(check.after)} after it.`;
  const texts: Record<RevisionStage, string> = {
    tied: "Every group was tied, so there was nothing to learn from.",
    writing: "The writer is being asked for edits.",
    judging: "The writer has answered.",
    unchanged: edits.length > 0 ? "Every edit broke a rule." : "The writer proposed no edit.",
    checking: `Checking ${tried} on new instances.`,
    kept: `Kept ${tried}. ${result}`,
    refused: `Refused ${tried}. ${result}`,
  };
  return texts[stageOf(revision)];
}
