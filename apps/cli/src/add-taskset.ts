/** A taskset's package runs with no sandbox, so like a family it is added only on the machine itself. */
import { defaultModels, keepDrawn } from "@trainwright/api";
import type { TasksetRequest } from "@trainwright/core";
import { type Db, secretSeeds } from "@trainwright/db";
import { buildWheel, listTaskset, playTaskset } from "@trainwright/services";
import { inspectTaskset } from "@trainwright/tasks";

export async function addTaskset(
  db: Db,
  request: Omit<TasksetRequest, "baseModels"> & { baseModels?: string[] },
  isPreview = false,
) {
  const { name, taskset: id, options } = request;
  const taskset = { id, options, wheel: await buildWheel(request.package) };
  const baseModels = request.baseModels ?? (await defaultModels({ db }, name));
  const found = {
    taskset,
    listed: await listTaskset(taskset),
    seed: (await secretSeeds(db))(name),
    verifiers: playTaskset,
  };
  const { source, warnings } = await inspectTaskset({ ...request, baseModels }, found);
  return keepDrawn(db, { name, kind: "taskset", source: JSON.stringify(source), warnings }, isPreview);
}
