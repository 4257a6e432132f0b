/** Draws the items of a user's new task. The API stores it, unless it was only a preview. */
import type { EnvironmentRequest, GeneratorRequest } from "@trainwright/core";
import { secretSeeds } from "@trainwright/db";
import { environmentsIn, inspectEnvironment } from "@trainwright/harness";
import { chooseGeneratorScorer, type DrawnTask, drawGeneratorSource, generatorTask, tryJunk } from "@trainwright/tasks";
import type { Engine } from "../context.ts";

export async function drawEnvironmentTask({ db, sandbox }: Engine, request: EnvironmentRequest): Promise<DrawnTask> {
  const { source, warnings } = await inspectEnvironment(sandbox, request, (await secretSeeds(db))(request.name));
  return { name: request.name, kind: "environment", source: JSON.stringify(source), warnings };
}

export async function drawGeneratorTask(
  { db, sandbox, reasoningGym }: Engine,
  request: GeneratorRequest,
): Promise<DrawnTask> {
  const drawn = await drawGeneratorSource(request, { size: "full", seeds: await secretSeeds(db), draw: reasoningGym });
  const { source, ...chosen } = await chooseGeneratorScorer(drawn, request, environmentsIn(sandbox));
  const { junkScore, ...junk } = await tryJunk(generatorTask(source), environmentsIn(sandbox));
  const warnings = [...chosen.warnings, ...junk.warnings];
  return { name: request.name, kind: "generator", source: JSON.stringify({ ...source, junkScore }), warnings };
}
