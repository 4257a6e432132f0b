/** A score for people to read. A missing one is a dash, never a zero. */
export function formatScore(score: number | null | undefined, digits = 2): string {
  if (score === null || score === undefined) return "–";
  const text = score.toFixed(digits);
  return Number(text) === 0 ? (0).toFixed(digits) : text;
}
