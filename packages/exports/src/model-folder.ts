/** Stored weights as a standard PEFT or transformers folder, or a classifier's, with a model card. */
import {
  type AdapterRequest,
  agentOf,
  CLASSIFIER_FILE,
  InputError,
  MANIFEST_FILE,
  type Manifest,
  usesPlaybook,
} from "@trainwright/core";
import { checkpointDigest, getArtifact, loadRun, type Tx, viewJob } from "@trainwright/db";
import { askingOf, findTask } from "@trainwright/tasks";
import { classifierCard, modelCard, unconvertedCard } from "./model-card.ts";
import { scoresOf } from "./result.ts";
import { readSafetensors, type Tensor, writeSafetensors } from "./safetensors.ts";
import { skillFolder } from "./skill.ts";

/** What Tinker's runtime gives in place of a PEFT folder, for a family of models that it cannot convert. */
const UNCONVERTED_FILE = "unconverted-adapter.tar";

export interface ModelFolder {
  /** Safe as a file's name. */
  name: string;
  files: Record<string, Buffer>;
}

/** Has a runtime write an adapter's files. They are kept, so it is called once for any weights. */
export type ExportAdapter = (request: AdapterRequest) => Promise<void>;

function described(manifest: Manifest, card: string): ModelFolder["files"] {
  return { [MANIFEST_FILE]: Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`), "README.md": Buffer.from(card) };
}

export async function jobModelFolder(db: Tx, jobId: string, exportAdapter: ExportAdapter): Promise<ModelFolder> {
  const job = await viewJob(db, jobId);
  if (!job.weightsDigest) throw new InputError(`Job ${jobId} has no trained model.`);
  const task = await findTask(db, job.task, job.datasetVersion);
  const manifest: Manifest = {
    ...{ version: 1, title: `A model for ${task.name}`, summary: scoresOf(job), baseModel: String(job.baseModel) },
    exampleInput: task.devItems()[0]?.prompt ?? "",
    ...askingOf(task),
  };
  const [name, weights] = [`${task.name}-${jobId}`, await getArtifact(db, job.weightsDigest)];
  const { metadata, tensors } = readSafetensors(weights);
  if (metadata.classifier)
    return {
      name,
      files: {
        [CLASSIFIER_FILE]: weights,
        ...described(manifest, classifierCard(manifest, JSON.parse(metadata.classifier).word !== undefined)),
      },
    };
  const isAdapter = JSON.parse(metadata.trainwright ?? "").lora !== null;
  const files = isAdapter
    ? await adapterFiles(db, { digest: job.weightsDigest }, exportAdapter)
    : wholeModelFiles(tensors);
  return { name, files: { ...files, ...described(manifest, modelCard(manifest, isAdapter)) } };
}

export async function checkpointFolder(
  db: Tx,
  runId: string,
  step: number,
  exportAdapter: ExportAdapter,
): Promise<ModelFolder> {
  const { name, config } = await loadRun(db, runId);
  if (usesPlaybook(config)) {
    const skill = await skillFolder(db, runId, step);
    return {
      ...skill,
      files: Object.fromEntries(Object.entries(skill.files).map(([path, text]) => [path, Buffer.from(text)])),
    };
  }
  const digest = await checkpointDigest(db, runId, step);
  const manifest: Manifest = {
    version: 1,
    baseModel: agentOf(config.agent.model).model,
    title: `The agent of ${name}, after step ${step}`,
    summary: "It was trained to write training jobs, through the tools of a Trainwright episode.",
    systemPrompt: config.episode.instructions,
    exampleInput: "Task: …",
    ...{
      tools: [],
      thinking: config.agent.thinking,
      labels: null,
      isMultiLabel: false,
      inputColumns: [],
      trainedColumns: [],
    },
    maxTokens: config.episode.maxTurnTokens,
  };
  const files = await adapterFiles(db, { digest, agentOfRun: runId }, exportAdapter);
  const card = UNCONVERTED_FILE in files ? unconvertedCard(manifest, UNCONVERTED_FILE) : modelCard(manifest, true);
  return { name: `agent-${runId}-${step}`, files: { ...files, ...described(manifest, card) } };
}

async function adapterFiles(
  db: Tx,
  request: AdapterRequest,
  exportAdapter: ExportAdapter,
): Promise<ModelFolder["files"]> {
  const stored = () => db.artifact.findUniqueOrThrow({ where: { digest: request.digest } });
  if ((await stored()).adapterNames.length === 0) await exportAdapter(request);
  const { adapterNames, adapterDigests } = await stored();
  const files: ModelFolder["files"] = {};
  for (const [index, name] of adapterNames.entries()) {
    files[name.replace(/[^\w.-]|^\./g, "_")] = await getArtifact(db, String(adapterDigests[index]));
  }
  return files;
}

function wholeModelFiles(tensors: [string, Tensor][]): ModelFolder["files"] {
  const under = (prefix: string) =>
    tensors.flatMap(([name, tensor]): [string, Tensor][] =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), tensor]] : [],
    );
  const others = under("files/").map(([name, { bytes }]) => [name, bytes]);
  return { ...Object.fromEntries(others), "model.safetensors": writeSafetensors(under("model/")) };
}
