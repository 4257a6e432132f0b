import { useQuery } from "@tanstack/react-query";
import { type Files, readFile, rewardChange, TERMS, type Terms, type Weights, weigh } from "@trainwright/core";
import { type Group, useTRPC } from "~/data/trpc.tsx";
import { Change } from "~/ui/change.tsx";
import { Diff } from "~/ui/diff.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { EpisodeLink, type ListedEpisode } from "../episodes/episode-columns.tsx";

interface SiblingDiffProps {
  group: Group;
  loser: ListedEpisode;
  winner: ListedEpisode;
  weights: Weights;
}

/** What the better of two episodes did differently. */
export function SiblingDiff({ group, loser, winner, weights }: SiblingDiffProps) {
  const { files } = useTRPC().episodes;
  const before = useQuery(files.queryOptions({ episodeId: loser.id }));
  const after = useQuery(files.queryOptions({ episodeId: winner.id }));
  const moved = loser.reward !== null && rewardChange(weigh(loser as Terms, weights), weigh(winner as Terms, weights));
  return (
    <section aria-label="Diff" className="flex flex-col gap-3 border-t pt-3">
      <div className="flex flex-wrap items-center gap-x-5 gap-y-1">
        <h3 className="flex flex-wrap items-center gap-2 font-medium">
          <span className="rounded bg-removed px-1.5">
            − <EpisodeLink episode={loser} group={group} />
          </span>
          <span className="rounded bg-added px-1.5">
            + <EpisodeLink episode={winner} group={group} />
          </span>
        </h3>
        {moved && (
          <p className="flex flex-wrap gap-x-4 text-muted">
            {[["reward", moved.change] as const, ...TERMS.map((term) => [term, moved.terms[term]] as const)]
              .filter(([name, value]) => name === "reward" || value !== 0)
              .map(([name, value]) => (
                <span key={name}>
                  {name} <Change value={value} digits={3} />{" "}
                </span>
              ))}
          </p>
        )}
      </div>
      {[loser, winner].map(({ id, failures }) =>
        failures.map((failure) => (
          <p key={id + failure} className="wrap-anywhere font-mono text-muted text-xs">
            {id === loser.id ? "−" : "+"} {failure}
          </p>
        )),
      )}
      <Loaded query={before}>
        {(from) => <Loaded query={after}>{(to) => <FileDiffs from={from} to={to} />}</Loaded>}
      </Loaded>
    </section>
  );
}

function FileDiffs({ from, to }: { from: Files; to: Files }) {
  const changed = Object.keys({ ...from, ...to }).filter((path) => readFile(from, path) !== readFile(to, path));
  if (changed.length === 0) return <p className="text-muted">Their files ended up the same.</p>;
  return changed.map((path) => (
    <div key={path} className="flex flex-col gap-1">
      <h4 className="font-medium font-mono text-xs">{path}</h4>
      <Diff path={path} before={readFile(from, path) ?? ""} after={readFile(to, path) ?? ""} />
    </div>
  ));
}
