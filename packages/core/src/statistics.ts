export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The mean of the values that exist. A missing score is not a zero. */
export function mean(values: readonly (number | null)[]): number | null {
  const present = values.filter((value) => value !== null);
  return present.length === 0 ? null : sum(present) / present.length;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

export interface Stratum {
  count: number;
  mean: number;
  /** The sample variance. Null for a single value. */
  variance: number | null;
}

/** Student's 97.5th percentile, by degrees of freedom. Between two rows, the wider one is used. */
const T_QUANTILES = [
  [120, 1.98],
  [60, 2],
  [30, 2.042],
  [20, 2.086],
  [15, 2.131],
  [10, 2.228],
  [7, 2.365],
  [5, 2.571],
  [4, 2.776],
  [3, 3.182],
  [2, 4.303],
  [1, 12.706],
] as const;

/** The mean of the strata's means, with half the width of its 95% interval: null if a spread is unknown. */
export function stratifiedMean(strata: readonly Stratum[]): { mean: number; margin: number | null } {
  const center = sum(strata.map((stratum) => stratum.mean)) / strata.length;
  const degrees = sum(strata.map(({ count }) => count - 1));
  const quantile = T_QUANTILES.find(([least]) => degrees >= least)?.[1];
  if (!quantile || strata.some(({ variance }) => variance === null)) return { mean: center, margin: null };
  const error = Math.sqrt(sum(strata.map(({ variance, count }) => Number(variance) / count))) / strata.length;
  return { mean: center, margin: quantile * error };
}
