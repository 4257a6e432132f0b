import { skipToken, useQuery } from "@tanstack/react-query";
import { describePairs, formatScore } from "@trainwright/core";
import Link from "next/link";
import { useState } from "react";
import { type Board, type Pairs, useTRPC } from "~/data/trpc.tsx";
import { Change } from "~/ui/change.tsx";
import { Choice, Toolbar } from "~/ui/controls.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { type Column, Table } from "~/ui/table.tsx";

type Pair = Pairs["instances"][number];

const sideColumn = (header: string, side: "first" | "second"): Column<Pair> => ({
  header,
  isNumeric: true,
  cell: (pair) => (
    <Link href={`/episodes/${pair[side].episodeId}`} className="link">
      {formatScore(pair[side].reward)}
    </Link>
  ),
});

const COLUMNS: Column<Pair>[] = [
  { header: "Task", cell: ({ task }) => task },
  { header: "Instance", isNumeric: true, cell: ({ instance }) => instance },
  sideColumn("First", "first"),
  sideColumn("Second", "second"),
  { header: "First less second", isNumeric: true, cell: ({ difference }) => <Change value={difference} /> },
];

export function HeadToHead({ entries }: { entries: Board["entries"] }) {
  const runIds = entries.map(({ runId }) => runId);
  const [first, setFirst] = useState(runIds[0] ?? null);
  const [second, setSecond] = useState<string | null>(null);
  const pairs = useQuery(useTRPC().compare.instances.queryOptions(first && second ? { first, second } : skipToken));
  function nameOf(runId: string): string {
    const entry = entries.find((each) => each.runId === runId);
    return `${entry?.agent} (${formatScore(entry?.reward)})`;
  }
  return (
    <>
      <Toolbar>
        <Choice label="Compare" value={first} onChange={setFirst} options={runIds} nameOf={nameOf} />
        <Choice
          label="instance by instance with"
          none="Choose an agent"
          value={second}
          onChange={setSecond}
          options={runIds}
          nameOf={nameOf}
        />
      </Toolbar>
      {second && (
        <Loaded query={pairs}>
          {(loaded) => (
            <>
              <p>{describePairs(loaded)}</p>
              <Table columns={COLUMNS} rows={loaded.instances} keyOf={({ task, instance }) => `${task} ${instance}`} />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
