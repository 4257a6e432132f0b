import { learnsFromReward } from "@trainwright/core";
import type { Group, Run } from "~/data/trpc.tsx";

/** Held-out groups are numbered apart. */
export const groupName = ({ isHeldOut, number }: Pick<Group, "isHeldOut" | "number">): string =>
  `${isHeldOut ? "H" : ""}${number}`;

export function originOf(
  { task, instance, checkpoint, role }: Pick<Group, "task" | "instance" | "checkpoint" | "role">,
  run: Run | undefined,
): string {
  const played = instance === null ? task : `${task}, instance ${instance}`;
  if (role === "incumbent" || role === "candidate")
    return `${played} · checks step ${checkpoint + 1}'s edits, ${role === "candidate" ? "with" : "without"} them`;
  return run && learnsFromReward(run.config) ? `${played} · from checkpoint ${checkpoint}` : played;
}
