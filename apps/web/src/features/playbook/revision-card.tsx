import { useQuery } from "@tanstack/react-query";
import { formatScore, type RevisionStage } from "@trainwright/core";
import Link from "next/link";
import { useState } from "react";
import { type Playbooks, useTRPC } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { type Column, Table } from "~/ui/table.tsx";
import { Code } from "~/ui/text.tsx";
import type { Tone } from "~/ui/tone.ts";
import { DiffRow } from "./playbook-diff.tsx";

type Revision = Playbooks["revisions"][number];

const TONES: Record<RevisionStage, Tone> = {
  ...{ tied: "neutral", unchanged: "neutral", kept: "good", refused: "warn" },
  ...{ writing: "active", judging: "active", checking: "active" },
};

const rewardLink = (id: string, reward: number) => (
  <Link href={`/episodes/${id}`} prefetch={false} className="link">
    {formatScore(reward)}
  </Link>
);

const PAIR_COLUMNS: Column<Revision["pairs"][number]>[] = [
  { header: "Checked on", cell: ({ task }) => task },
  { header: "Before", isNumeric: true, cell: ({ beforeId, before }) => rewardLink(beforeId, before) },
  { header: "After", isNumeric: true, cell: ({ afterId, after }) => rewardLink(afterId, after) },
];

export function RevisionCard({ runId, revision }: { runId: string; revision: Revision }) {
  const { step, stage, summary, edits, pairs, replies } = revision;
  const [isOpen, setOpen] = useState(false);
  const request = useQuery(useTRPC().playbooks.request.queryOptions({ runId, step }, { enabled: isOpen }));
  // Those that were kept are in the playbook's own diff.
  const others = edits.filter(({ refusal }) => refusal || stage !== "kept");
  return (
    <Card title={`Edits of step ${step}`} aside={<Badge tone={TONES[stage]}>{stage}</Badge>}>
      <p>{summary}</p>
      {[...others.entries()].map(([index, { before, after, refusal }]) => (
        <div key={index} className="overflow-hidden rounded-md bg-sunken">
          {before !== null && <DiffRow sign="−" text={before} />}
          {after !== null && <DiffRow sign="+" text={after} />}
          {refusal && <p className="px-3 py-1 text-warn text-xs">Refused. {refusal}</p>}
        </div>
      ))}
      {pairs.length > 0 && <Table columns={PAIR_COLUMNS} rows={pairs} keyOf={({ beforeId }) => beforeId} />}
      {stage !== "tied" && (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary className="cursor-pointer text-muted text-xs">What the writer was sent, and what it replied</summary>
          {isOpen && (
            <div className="mt-2 flex flex-col gap-2">
              <Loaded query={request}>{(text) => <Code text={text} />}</Loaded>
              {[...replies.entries()].map(([index, reply]) => (
                <Code key={index} text={reply} />
              ))}
            </div>
          )}
        </details>
      )}
    </Card>
  );
}
