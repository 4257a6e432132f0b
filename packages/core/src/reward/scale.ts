/** How an episode on an instance is scored: by where its model lies between the starting job's and the solved job's. */

/** Mean hidden scores, each over `SCALE_SEEDS` trainings. */
export interface Scale {
  start: number;
  solved: number;
}

export const SCALE_SEEDS = 3;
/** So that one ruined job weighs no more in a mean than one solved job. */
const WORST_GAIN = -1;
/** Should what was planted happen to do little harm, noise must not be blown up into a large gain. */
const LEAST_GAP = 0.2;

export const gapOf = ({ start, solved }: Scale): number => Math.max(LEAST_GAP, solved - start);

/** With no model, no item is right. */
export const gainOn = (scale: Scale, post: number | null): number =>
  Math.max(WORST_GAIN, ((post ?? 0) - scale.start) / gapOf(scale));

/** Something that was planted in an instance, and what became of it. */
export interface Mending {
  text: string;
  /** It holds for every instance in the home. */
  isLasting: boolean;
  /** The share of it that the agent's job mended. */
  mended: number;
}

/** What is kept with a scored episode on an instance. */
export interface InstanceReport extends Scale {
  planted: Mending[];
}

export function formatMended({ mended }: Mending): string {
  return mended === 1 ? "mended" : mended === 0 ? "not mended" : "partly mended";
}
