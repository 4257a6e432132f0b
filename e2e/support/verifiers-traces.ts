import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The rewards as verifiers itself recorded them under this folder, by example. Without a name, each one's first. */
export function recordedRewards(out: string, name?: string): number[] {
  const file = readdirSync(out, { recursive: true, encoding: "utf8" }).find((path) => path.endsWith("traces.jsonl"));
  const rewards: number[] = [];
  for (const line of readFileSync(join(out, String(file)), "utf8")
    .trim()
    .split("\n")) {
    const [trace] = JSON.parse(line).traces;
    rewards[trace.task.data.idx] = trace.rewards[name ?? String(Object.keys(trace.rewards)[0])].score;
  }
  return rewards;
}
