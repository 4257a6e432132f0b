"use client";
import { useQuery } from "@tanstack/react-query";
import { Live } from "~/data/live.tsx";
import { useTRPC } from "~/data/trpc.tsx";
import { Empty } from "~/ui/empty.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { GroupCard } from "./group-card.tsx";

export function HeldOutPage({ runId }: { runId: string }) {
  const trpc = useTRPC();
  const { data: run, error } = useQuery(trpc.runs.get.queryOptions({ runId }));
  const groups = useQuery(trpc.runs.heldOutGroups.queryOptions({ runId }));
  const trail = [
    { label: "Runs", href: "/" },
    { label: run?.name ?? "Run", href: `/runs/${runId}` },
  ];
  return (
    <>
      <PageHeader title="Held-out groups" trail={trail} />
      <p className="text-muted">These only score the agent, which never learns from them.</p>
      <Live topics={[`run:${runId}`]} />
      <Loaded query={{ ...groups, error: error ?? groups.error }}>
        {(all) =>
          all.length > 0 ? (
            all.map((group) => <GroupCard key={group.id} group={group} run={run} />)
          ) : (
            <Empty>This run has no held-out groups.</Empty>
          )
        }
      </Loaded>
    </>
  );
}
