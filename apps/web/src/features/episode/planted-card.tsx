import { formatMended } from "@trainwright/core";
import type { Episode } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";

export function PlantedCard({ episode: { planted } }: { episode: Episode }) {
  const mended = planted?.filter((each) => each.mended === 1).length;
  return (
    <Card title="What was planted" aside={planted && `${mended} of ${planted.length} mended`}>
      {planted ? (
        <ul className="flex flex-col gap-2">
          {planted.map((each) => (
            <li key={each.text} className="flex items-start justify-between gap-3">
              <span>
                {each.text} {each.isLasting && <span className="text-muted text-xs">This holds across the home.</span>}
              </span>
              <Badge tone={each.mended === 1 ? "good" : each.mended === 0 ? "bad" : "warn"}>{formatMended(each)}</Badge>
            </li>
          ))}
        </ul>
      ) : (
        <p className="text-muted">This is shown once the run has ended, as some of it holds for its later episodes.</p>
      )}
    </Card>
  );
}
