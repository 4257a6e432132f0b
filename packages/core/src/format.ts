/** A score for people to read. A missing one is a dash, never a zero. */
export function formatScore(score: number | null | undefined, digits = 2): string {
  if (score === null || score === undefined) return "–";
  const text = score.toFixed(digits);
  return Number(text) === 0 ? (0).toFixed(digits) : text;
}

export function formatShare(share: number | null | undefined): string {
  if (share === null || share === undefined) return "–";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** A score is never shown without its share of cut-off answers, which may be all that it measures. */
export function formatEval(score: number | null | undefined, cutOffShare: number | null | undefined): string {
  return score === null || score === undefined ? "–" : `${formatScore(score)} (${formatShare(cutOffShare)} cut off)`;
}
