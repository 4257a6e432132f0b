import clsx from "clsx";
import { structuredPatch } from "diff";
import { Fragment, useMemo } from "react";
import { Highlighted } from "./highlight.tsx";
import { Code, visible } from "./text.tsx";

/** A larger change is slow to find and no help to read. */
const MAX_CHANGED_LINES = 1000;
const MAX_DIFF_CHARS = 100_000;
const LINES = { "+": ["ins", "bg-added"], "-": ["del", "bg-removed"], " ": ["div", ""] } as const;

export function Diff({ path, before, after }: Record<"path" | "before" | "after", string>) {
  const hunks = useMemo(
    () => structuredPatch(path, path, before, after, "", "", { context: 2, maxEditLength: MAX_CHANGED_LINES })?.hunks,
    [path, before, after],
  );
  if (!hunks || hunks.flatMap(({ lines }) => lines).join().length > MAX_DIFF_CHARS) {
    return (
      <>
        <p className="text-muted text-xs">Too much changed to show line by line. Before, then after:</p>
        <Code text={before} path={path} />
        <Code text={after} path={path} />
      </>
    );
  }
  if (hunks.length === 0) return <p className="text-muted text-xs">No change.</p>;
  return (
    <div className="overflow-hidden rounded-md bg-sunken py-1 font-mono text-xs leading-5">
      {hunks.map(({ newStart, lines }) => (
        <Fragment key={newStart}>
          {newStart > 1 && <div className="px-3 text-muted">⋯ line {newStart}</div>}
          {[...lines.entries()].map(([index, line]) => {
            if (line.startsWith("\\")) return null;
            const [Line, tint] = LINES[line[0] as keyof typeof LINES];
            return (
              <Line key={index} className={clsx("grid grid-cols-[1rem_minmax(0,1fr)] px-3 no-underline", tint)}>
                <span className="select-none text-muted">{line[0]}</span>
                <div className="wrap-anywhere min-h-5 whitespace-pre-wrap">
                  <Highlighted code={visible(line.slice(1))} path={path} />
                </div>
              </Line>
            );
          })}
        </Fragment>
      ))}
    </div>
  );
}
