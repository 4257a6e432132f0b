import { formatScore, formatShare } from "@trainwright/core";
import clsx from "clsx";

/** A model's score on an eval, with the share of its answers that were cut off. */
export function EvalScore({ score, cutOff }: { score: number | null | undefined; cutOff: number | null | undefined }) {
  if (score === null || score === undefined) return formatScore(score);
  return (
    <span className="whitespace-nowrap">
      {formatScore(score)}{" "}
      <span className={clsx("font-normal text-xs", cutOff ? "text-warn" : "text-muted")}>
        {formatShare(cutOff)} cut off
      </span>
    </span>
  );
}
