import { formatScore, rewardChange, sum, TERMS } from "@trainwright/core";
import type { ReactNode } from "react";
import type { SideView } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Change } from "~/ui/change.tsx";
import { type ChartColor, cssColor } from "~/ui/chart/series.ts";
import { Empty } from "~/ui/empty.tsx";
import { useSideChoice } from "./use-side-choice.tsx";

type Whole = Pick<NonNullable<SideView["whole"]>, "reward" | "terms">;

export function Waterfall({ sides }: { sides: SideView[] }) {
  const from = useSideChoice("before", "From", sides, 0);
  const to = useSideChoice("after", "to", sides, sides.length - 1);
  const [before, after] = [from.side?.whole, to.side?.whole];
  return (
    <Card
      title="Why did reward move"
      aside={
        (sides.length > 2 || (sides.length > 1 && (from.letter !== "A" || to.letter !== "B"))) && (
          <>
            {from.control}
            {to.control}
          </>
        )
      }
    >
      {sides.length > 1 && before && after ? (
        <WaterfallBars names={[from.letter, to.letter]} before={before} after={after} />
      ) : (
        <Empty height={200}>This needs two sides with scored episodes.</Empty>
      )}
    </Card>
  );
}

export function WaterfallBars({ names, before, after }: { names: string[]; before: Whole; after: Whole }) {
  const { terms, change } = rewardChange(before.terms, after.terms);
  const shown = TERMS.filter((term) => term !== "verbosity" || before.terms[term] || after.terms[term]);
  const levels = [0, ...shown].map((_, count) => before.reward + sum(shown.slice(0, count).map((term) => terms[term])));
  const [least, greatest] = [Math.min(0, ...levels), Math.max(0.01, ...levels)];
  const percent = (value: number) => `${(100 * value) / (greatest - least)}%`;
  const row = (name: string, color: ChartColor | null, start: number, end: number, figure: ReactNode) => (
    <tr key={name} className="last:border-t last:font-medium">
      <th scope="row" className="w-24 py-2 text-left font-normal">
        {name}
      </th>
      <td className="px-2">
        {color && (
          <div
            className="h-5 min-w-px rounded-sm"
            style={{
              marginLeft: percent(Math.min(start, end) - least),
              width: percent(Math.abs(end - start)),
              background: cssColor(color),
            }}
          />
        )}
      </td>
      <td className="w-16 text-right">{figure}</td>
    </tr>
  );
  return (
    <table className="w-full">
      <tbody>
        {row(`Reward of ${names[0]}`, "reward", 0, before.reward, formatScore(before.reward, 3))}
        {shown.map((term, index) =>
          row(term, term, Number(levels[index]), Number(levels[index + 1]), <Change value={terms[term]} digits={3} />),
        )}
        {row(`Reward of ${names[1]} `, "reward", 0, after.reward, formatScore(after.reward, 3))}
        {row("Change", null, 0, 0, <Change value={change} digits={3} />)}
      </tbody>
    </table>
  );
}
