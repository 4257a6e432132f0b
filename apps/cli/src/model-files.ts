/** A named model, a job's, a run's result or an agent's checkpoint, as the files of its folder. */
import { adapterExporter } from "@trainwright/api";
import { RuntimeClient } from "@trainwright/compute";
import { agentOf, InputError, modeOf, usesPlaybook } from "@trainwright/core";
import { saveAdapter } from "@trainwright/db";
import { checkpointFolder, type ExportAdapter, jobModelFolder, type ModelFolder } from "@trainwright/exports";
import { remote } from "./remote.ts";
import { type Connection, TRAINING_SERVICES, withServices } from "./with-api.ts";

/** This starts no worker, as one would also go on with any unfinished run, and spend its budget. */
const exportHere: ExportAdapter = ({ digest }) =>
  withServices(["data", "runtimes"], async ({ db, addresses }) => {
    const runtime = new RuntimeClient(addresses.policyUrl, addresses.runtimeToken, db);
    await saveAdapter(db, digest, await runtime.exportAdapter(digest));
  });

const exportByWorker: ExportAdapter = (request) =>
  withServices(TRAINING_SERVICES, (connection) => adapterExporter(connection)(request));

export async function modelFiles(jobId: string, exportAdapter = exportHere): Promise<ModelFolder["files"]> {
  return (
    remote()?.folder(`/api/download/jobs/${encodeURIComponent(jobId)}`) ??
    (await withServices(["data"], ({ db }) => jobModelFolder(db, jobId, exportAdapter))).files
  );
}

async function checkpointFiles(
  runId: string,
  step: number,
  exportAdapter: ExportAdapter,
): Promise<ModelFolder["files"]> {
  return (
    remote()?.folder(`/api/download/runs/${runId}/${step}`) ??
    (await withServices(["data"], ({ db }) => checkpointFolder(db, runId, step, exportAdapter))).files
  );
}

export function parseModelName(text: string): { name: string; version?: number } {
  const [, name = text, version] = text.match(/^(.*)@(\d{1,9})$/s) ?? [];
  return { name, version: version === undefined ? undefined : Number(version) };
}

/** `id` is NAME, NAME@VERSION, or the id of a job or a run. An agent's checkpoint has no `jobId`. */
export async function findModel(
  { api }: Connection,
  id: string,
  step?: number,
): Promise<{ files: ModelFolder["files"]; jobId?: string }> {
  const ofJob = async (jobId: string) => ({ jobId, files: await modelFiles(jobId) });
  const { name, version } = parseModelName(id);
  const named = (await api.models.list()).find(
    (each) => each.name === name && (version === undefined ? each.isLive : each.version === version),
  );
  if (named) return ofJob(named.jobId);
  if (!/^[a-z0-9]{20,}$/.test(id))
    throw new InputError(`"${id}" is no folder, model, job or run. See the models with: trainwright model list`);
  if (!(await api.runs.list()).some(({ runId }) => runId === id)) return ofJob(id);
  const { config, lastCheckpoint, result } = await api.runs.get({ runId: id });
  if (result) return ofJob(result.jobId);
  if (usesPlaybook(config))
    throw new InputError(
      `Run ${id} has a playbook, and no model. Get it with: trainwright download ${id} --format playbook --out DIR`,
    );
  if (modeOf(config).seeksModel) throw new InputError(`Run ${id} has not chosen its model yet.`);
  const exportAdapter = agentOf(config.agent.model).isHosted ? exportByWorker : exportHere;
  return { files: await checkpointFiles(id, step ?? lastCheckpoint ?? 0, exportAdapter) };
}
