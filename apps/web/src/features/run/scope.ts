import { parseAsInteger, parseAsString, useQueryStates } from "nuqs";

/** The steps and the family that every view of a run is narrowed to. */
export const SCOPE = { from: parseAsInteger, to: parseAsInteger, family: parseAsString };

export function useScope(runId: string) {
  const [scope, setScope] = useQueryStates(SCOPE);
  // Steps at 0 and before are a parent's, and hold none of this run's episodes.
  const own = (step: number | null) => (step === null ? undefined : Math.max(0, Math.min(1_000_000, step)));
  return {
    scope,
    setScope,
    query: { runId, from: own(scope.from), to: own(scope.to), family: scope.family ?? undefined },
  };
}
