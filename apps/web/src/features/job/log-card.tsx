import { useQuery } from "@tanstack/react-query";
import { formatNumber, formatShare } from "@trainwright/core";
import { type Job, useTRPC } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { type Column, Table } from "~/ui/table.tsx";
import { Code, Prose } from "~/ui/text.tsx";

type Step = Job["steps"][number];

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const column = (header: string, key: keyof Step["metrics"], format = formatNumber): Column<Step> => ({
  header,
  isNumeric: true,
  cell: ({ metrics }) => format(metrics[key]),
});

const COLUMNS: Column<Step>[] = [
  { header: "Step", cell: ({ step }) => step },
  column("Reward", "reward"),
  column("Loss", "loss"),
  column("Entropy", "entropy"),
  column("Gradient norm", "gradNorm"),
  column("Learning rate", "learningRate"),
  column("Tied groups", "tiedShare", formatShare),
  column("Cut off", "truncatedShare", formatShare),
];

export function LogCard({ job: { jobId, steps } }: { job: Job }) {
  const log = useQuery(useTRPC().jobs.log.queryOptions({ jobId }));
  return (
    <Card title="Log" aside="With what environment.py printed">
      <Loaded query={log}>
        {(entries) => (
          <ol className="flex flex-col gap-1 text-xs leading-5">
            {entries.map(({ id, at, text, isPrinted }) => (
              <li key={id} className="flex gap-3">
                <time dateTime={at} className="text-muted">
                  {clock.format(new Date(at))}
                </time>
                <div className="min-w-0 flex-1">{isPrinted ? <Code text={text} /> : <Prose text={text} />}</div>
              </li>
            ))}
            {entries.length === 0 && <li className="text-muted">Nothing is logged.</li>}
          </ol>
        )}
      </Loaded>
      {steps.length > 0 && (
        <details className="text-xs">
          <summary className="cursor-pointer text-muted">The trainer's metrics, step by step</summary>
          <Table columns={COLUMNS} rows={steps} keyOf={({ step }) => step} />
        </details>
      )}
    </Card>
  );
}
