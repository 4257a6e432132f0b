/** Null when the price is unknown, which is not the same as free. */
export function timeCostUsd(priceUsdPerHour: number | null, seconds: number): number | null {
  return priceUsdPerHour === null ? null : (priceUsdPerHour * seconds) / 3600;
}

export function formatCost(costUsd: number | null): string {
  if (costUsd === null) return "unknown";
  return costUsd > 0 && costUsd < 0.005 ? "<$0.01" : `$${costUsd.toFixed(2)}`;
}

export function tokenCostUsd(priceUsdPerMillion: number | null, tokens: number): number | null {
  return priceUsdPerMillion === null ? null : (priceUsdPerMillion * tokens) / 1e6;
}

/** What an agent behind an API charges for these tokens. */
export function agentCostUsd(
  agent: { inputPriceUsdPerMillion?: number; outputPriceUsdPerMillion?: number },
  inputTokens: number,
  outputTokens: number,
): number | null {
  const input = tokenCostUsd(agent.inputPriceUsdPerMillion ?? null, inputTokens);
  const output = tokenCostUsd(agent.outputPriceUsdPerMillion ?? null, outputTokens);
  return input === null || output === null ? null : input + output;
}
