import { formatScore } from "@trainwright/core";
import { cssColor } from "./series.ts";

const [WIDTH, HEIGHT, MARGIN] = [96, 24, 2];

/** Rewards on one fixed scale, so that two sparklines can be compared. */
export function Sparkline({ rewards }: { rewards: (number | null)[] }) {
  if (rewards.length === 0) return null;
  const xOf = (index: number) => MARGIN + (index * (WIDTH - 2 * MARGIN)) / Math.max(1, rewards.length - 1);
  const yOf = (reward: number) => MARGIN + ((1 - Math.min(1, Math.max(-0.1, reward))) / 1.1) * (HEIGHT - 2 * MARGIN);
  const pieces = rewards.map((reward, index) => {
    if (reward === null) return "";
    const place = `${xOf(index).toFixed(1)} ${yOf(reward).toFixed(1)}`;
    return (rewards[index - 1] ?? null) === null ? `M${place}h0` : `L${place}`;
  });
  return (
    <svg
      role="img"
      aria-label={`From ${formatScore(rewards[0])} to ${formatScore(rewards.at(-1))}`}
      width={WIDTH}
      height={HEIGHT}
    >
      <path
        d={pieces.join("")}
        fill="none"
        stroke={cssColor("reward")}
        strokeWidth="1.5"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}
