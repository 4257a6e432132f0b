import { parseAsString, useQueryState } from "nuqs";
import type { SideView } from "~/data/trpc.tsx";
import { Choice } from "~/ui/controls.tsx";
import { letterOf } from "./sides.ts";

/** A side that the URL names under `key` by its letter, and the control that changes it. */
export function useSideChoice(key: string, label: string, sides: SideView[], fallback: number) {
  const [asked, choose] = useQueryState(key, parseAsString);
  const letters = sides.map((_, index) => letterOf(index));
  const letter = asked && letters.includes(asked) ? asked : letterOf(fallback);
  const control = <Choice label={label} options={letters} value={letter} onChange={choose} />;
  return { letter, side: sides[letters.indexOf(letter)], control };
}
