import type { Link } from "@trainwright/core";
import { Circle, CircleCheck, CircleHelp, CircleMinus, CircleX, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { forPage } from "~/data/trpc.tsx";

const MARKS: Record<Link["result"], ReactNode> = {
  ok: <CircleCheck role="img" aria-label="Passed" className="text-good" />,
  unsure: <CircleHelp role="img" aria-label="Unsure" className="text-warn" />,
  failed: <CircleX role="img" aria-label="Failed" className="text-bad" />,
  skipped: <CircleMinus role="img" aria-label="Not tried" className="text-muted" />,
  trying: <LoaderCircle role="img" aria-label="Being tried" className="text-accent motion-safe:animate-spin" />,
  waiting: <Circle role="img" aria-label="Waiting" className="text-muted" />,
};

export function CheckList({ checks }: { checks: (Omit<Link, "advice"> & Partial<Link>)[] }) {
  return (
    <ul className="flex flex-col gap-2 text-xs">
      {checks.map(({ name, result, detail, advice }) => (
        <li key={name} className="wrap-anywhere flex gap-2 [&_svg]:size-4 [&_svg]:shrink-0">
          {MARKS[result]}
          <span className="whitespace-pre-wrap text-muted">
            <span className="font-medium text-ink">{name}.</span> {forPage(detail)}
            {advice && <span className="block text-ink">{advice}</span>}
          </span>
        </li>
      ))}
    </ul>
  );
}
