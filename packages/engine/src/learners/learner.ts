import type { Seat } from "@trainwright/agents";
import type { Line, TaskSummary } from "@trainwright/core";
import type { AgentUpdate, Db, Group, NewGroup, StoredRun, Tx } from "@trainwright/db";
import type { RunTasks } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import type { Holder } from "../work/leased-work.ts";

export interface Equipment extends Pick<Seat, "weights"> {
  playbook?: string;
}

/** One way for an agent to learn. It owns what a checkpoint is. */
export interface Learner {
  /** Makes checkpoint 0, unless the run has one or its agent needs none. */
  start(engine: Engine, run: StoredRun, holder: Holder): Promise<void>;
  /** What the agent is given of the checkpoint that plays a group. */
  equip(db: Db, runId: string, group: Pick<Group, "checkpoint" | "role">): Promise<Equipment>;
  /** Makes the open step's checkpoint, or returns null to be called again later. Without this, steps leave the agent as it is. */
  update?(engine: Engine, run: StoredRun, holder: Holder): Promise<AgentUpdate | Line[] | null>;
  /** Whether `update` has nothing to do just now. */
  isWaiting?(tx: Tx, run: StoredRun): Promise<boolean>;
  /** The groups that are due only to score the agent. Without this, they are a group for each held-out task. */
  scoringGroups?(tx: Tx, run: StoredRun, tasks: RunTasks<TaskSummary>): Promise<Omit<NewGroup, "runId">[]>;
}
