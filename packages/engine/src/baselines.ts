import type { RuntimeClient } from "@trainwright/compute";
import type { Score } from "@trainwright/core";
import type { Db } from "@trainwright/db";
import { greedyModel, scoreHidden, type Task } from "@trainwright/tasks";

/** Each base model's untrained score: measured once per model revision, task and eval version. */
export async function baselinesFor(db: Db, node: RuntimeClient, task: Task): Promise<Record<string, Score>> {
  const scores: Record<string, Score> = {};
  for (const model of task.limits.baseModels) {
    const key = { model, revision: await node.revisionOf(model), task: task.name, evalVersion: task.evalVersion() };
    if (!(await db.baseline.findFirst({ where: key }))) {
      const { score, cutOffShare } = await scoreHidden(task, greedyModel(task, node.chatEndpoint(model), node.signal));
      await db.baseline.createMany({ data: { ...key, score, cutOffShare }, skipDuplicates: true });
    }
    scores[model] = await db.baseline.findFirstOrThrow({ where: key, select: { score: true, cutOffShare: true } });
  }
  return scores;
}
