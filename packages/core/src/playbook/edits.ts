/** What a writer may propose, and which of its proposals become the next playbook. */
import { z } from "zod";
import { describeIssue, messageOf } from "../errors.ts";
import { plural } from "../format.ts";
import { type Line, playbookText, playbookTokens } from "./lines.ts";
import type { PlaybookSettings } from "./settings.ts";

const text = z.string().trim().min(1);
const line = z.int();
/** By their numbers in the request. */
const episodes = z.array(z.int()).default([]);

const Edit = z.discriminatedUnion("op", [
  z.object({ op: z.literal("add"), text, episodes }),
  z.object({ op: z.literal("replace"), line, text, episodes }),
  z.object({ op: z.literal("delete"), line }),
]);
export type Edit = z.infer<typeof Edit>;
const Proposal = z.object({ edits: z.array(Edit).max(100) });

export const REPLY_FORM = `{"edits": [{"op": "add", "text": "…", "episodes": [1, 2]}, {"op": "replace", "line": 3, "text": "…", "episodes": [4]}, {"op": "delete", "line": 5}]}`;

/** A writer may reason first, and quote the form as it does, so its last object counts. */
export function readReply(reply: string): { edits: Edit[] } | { problem: string } {
  const start = [...reply.matchAll(/\{\s*"edits"/g)].at(-1)?.index;
  if (start === undefined) return { problem: 'It holds no JSON object that begins with "edits".' };
  try {
    const { data, error } = Proposal.safeParse(JSON.parse(reply.slice(start, reply.lastIndexOf("}") + 1)));
    return data ?? { problem: `${error.issues.flatMap(describeIssue).slice(0, 5).join("; ")}.` };
  } catch (error) {
    return { problem: `Its JSON is broken: ${messageOf(error)}.` };
  }
}

export interface JudgedEdit {
  /** The line as it was, and as it would be. An addition has no first, and a deletion no second. */
  before: string | null;
  after: string | null;
  /** Why it was refused before any episode had tried it. */
  refusal: string | null;
}

interface Rules extends Pick<PlaybookSettings, "maxEdits" | "maxTokens"> {
  /** With every episode that the writer was shown. */
  source: NonNullable<Line["source"]>;
  quotesItem(text: string): boolean;
}

function lineOf(edit: Exclude<Edit, { op: "delete" }>, { source }: Rules): Line {
  const named = source.episodeIds.filter((_, index) => edit.episodes.includes(index + 1));
  return {
    text: `- ${edit.text.replace(/\s+/g, " ").replace(/^[-*] /, "")}`,
    source: named.length > 0 ? { ...source, episodeIds: named } : source,
  };
}

const sizeOf = (lines: Line[]) => playbookTokens(playbookText(lines));

/** Applies the edits in order. Their line numbers are those of `lines`, whatever the earlier ones did. */
export function applyEdits(lines: Line[], edits: Edit[], rules: Rules): { lines: Line[]; judged: JudgedEdit[] } {
  const originals = lines.map((each) => ({ ...each }));
  let current = originals;
  const judged = edits.map((edit, index): JudgedEdit => {
    const old = edit.op === "add" ? undefined : originals[edit.line - 1];
    const fresh = edit.op === "delete" ? [] : [lineOf(edit, rules)];
    const next = old ? current.flatMap((each) => (each === old ? fresh : each)) : [...current, ...fresh];
    const after = fresh[0]?.text ?? null;
    const refusal = [
      index >= rules.maxEdits && `A step may have ${plural(rules.maxEdits, "edit")}.`,
      edit.op !== "add" && !old && `There is no line ${edit.line}.`,
      old && !current.includes(old) && "An earlier edit has changed that line.",
      current.some((each) => each.text === after) && "The playbook has that line already.",
      after && rules.quotesItem(after) && "It quotes an item.",
      sizeOf(next) > Math.max(rules.maxTokens, sizeOf(current)) &&
        `The playbook would have ${plural(sizeOf(next), "token")}, and may have ${rules.maxTokens}.`,
    ].find(Boolean);
    if (!refusal) current = next;
    return { before: old?.text ?? null, after, refusal: refusal || null };
  });
  return { lines: current, judged };
}
