import { formatScore, type Line } from "@trainwright/core";
import clsx from "clsx";
import { diffArrays } from "diff";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Playbooks } from "~/data/trpc.tsx";
import { visible } from "~/ui/text.tsx";
import { groupName } from "../step/group-names.ts";

const ROWS = { "+": ["ins", "bg-added"], "−": ["del", "bg-removed"], "": ["div", ""] } as const;

export function DiffRow({ sign, text, children }: { sign: keyof typeof ROWS; text: string; children?: ReactNode }) {
  const [Row, tint] = ROWS[sign];
  return (
    <Row className={clsx("grid grid-cols-[1rem_minmax(0,1fr)] px-3 py-1 no-underline", tint)}>
      <span className="select-none text-muted">{sign}</span>
      <div className="wrap-anywhere whitespace-pre-wrap">
        {visible(text.replace(/^- /, ""))}
        {children}
      </div>
    </Row>
  );
}

interface Context extends Pick<Playbooks, "sources"> {
  runId: string;
}

function Source({ line: { text, source }, sources, runId }: Context & { line: Line }) {
  if (!text) return null;
  if (!source) return <span className="block text-muted text-xs">Written by hand</span>;
  const episodes = source.episodeIds.flatMap((id) => sources.find((each) => each.id === id) ?? []);
  return (
    <span className="flex flex-wrap gap-x-2 text-muted text-xs">
      From step {source.step}
      {source.runId !== runId && (episodes.length > 0 ? " of an earlier run" : " of a deleted run")}
      {episodes.map(({ id, number, group, reward }) => (
        <Link key={id} href={`/episodes/${id}`} prefetch={false} className="link">
          episode {groupName(group)}.{number} ({formatScore(reward)})
        </Link>
      ))}
    </span>
  );
}

/** A playbook is short, so every line is shown. */
export function PlaybookDiff({ before, after, ...context }: Context & Record<"before" | "after", Line[]>) {
  const rows = diffArrays(before, after, { comparator: (a, b) => a.text === b.text }).flatMap(
    ({ added, removed, value }) =>
      value.map((line) => ({ line, sign: added ? ("+" as const) : removed ? ("−" as const) : ("" as const) })),
  );
  if (rows.length === 0) return <p className="text-muted">It is empty, so the agent has only its brief.</p>;
  return (
    <div className="overflow-hidden rounded-md bg-sunken py-1">
      {[...rows.entries()].map(([index, { line, sign }]) => (
        <DiffRow key={index} sign={sign} text={line.text}>
          <Source line={line} {...context} />
        </DiffRow>
      ))}
    </div>
  );
}
