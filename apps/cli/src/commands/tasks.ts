import { type Api, hubOf } from "@trainwright/api";
import {
  EnvironmentRequest,
  formatScore,
  GeneratorRequest,
  InputError,
  parseInput,
  parseToml,
  plural,
  Scorer,
  TasksetRequest,
} from "@trainwright/core";
import { DatasetId, type FetchedDataset, fetchDataset, TaskSettings } from "@trainwright/tasks";
import { addTaskset } from "../add-taskset.ts";
import { waitForNodes } from "../launch-checks.ts";
import { type OutputOptions, printProgress, printResult, table } from "../output.ts";
import { readDataFile, readText, type TableOptions, tableChoiceOf } from "../read-files.ts";
import { refuseIfRemote } from "../remote.ts";
import { isLocal, loadOutline, TRAINING_SERVICES, withApi, withServices } from "../with-api.ts";
import { writeFiles } from "../write-files.ts";

export interface ScorerOptions {
  scorer?: string;
  tolerance?: number;
  judge?: string;
  judgePrice?: [number, number];
}

export interface UploadOptions extends OutputOptions, ScorerOptions, TableOptions {
  name: string;
  description?: string;
  inputColumn?: string[];
  answerColumn?: string;
  test?: string;
  skipBadRows?: boolean;
  baseModel?: string[];
  seed?: number;
}

export const apiModelOf = (model?: string, [input, output]: number[] = []) => ({
  model,
  inputPriceUsdPerMillion: input,
  outputPriceUsdPerMillion: output,
});

function scorerOf({ scorer, tolerance, judge, judgePrice }: ScorerOptions) {
  const kind = scorer ?? (judge ? "judge" : tolerance === undefined ? undefined : "number");
  if (tolerance !== undefined && kind !== "number") throw new InputError("--tolerance needs --scorer number.");
  if (kind === "judge" ? !judge : judge || judgePrice)
    throw new InputError("--scorer judge and --judge MODEL go together.");
  if (kind === "judge") return { kind, ...apiModelOf(judge, judgePrice) };
  return kind && (kind === "number" ? { kind, tolerance } : { kind });
}

async function filesOf(source: string): Promise<FetchedDataset> {
  const id = source.match(/^hf:(.*)/s)?.[1];
  if (id === undefined) return { train: readDataFile(source) };
  printProgress(`Fetching ${id} from Hugging Face…`);
  return fetchDataset(parseInput(DatasetId, id, "The data set"), hubOf());
}

export async function uploadOf(source: string, options: UploadOptions) {
  const given = {
    ...options,
    ...tableChoiceOf(source, options),
    baseModels: options.baseModel,
    scorer: scorerOf(options),
  };
  const [settings, files] = [parseInput(TaskSettings, given, "The task"), await filesOf(source)];
  if (files.notice && options.test === undefined) printProgress(files.notice);
  const test = options.test === undefined ? files.test : readDataFile(options.test);
  return { ...settings, fileBase64: files.train.toString("base64"), testBase64: test?.toString("base64") };
}

type Read = Pick<
  Awaited<ReturnType<Api["tasks"]["add"]>>,
  "rowsRead" | "skippedRows" | "columns" | "testOverlap" | "hidden" | "scorerReason"
>;

export function readingLine({ rowsRead, skippedRows, columns, testOverlap, hidden, scorerReason }: Read): string {
  const skipped = skippedRows > 0 ? `, and skipped ${skippedRows}` : "";
  const test =
    testOverlap === null ? "" : ` Of the test file's ${plural(hidden, "input")}, ${testOverlap} also occur there.`;
  return `Read ${plural(rowsRead, "row")}${skipped}. Input: ${columns.inputs.join(" and ")}. Answer: ${columns.answer}.${scorerReason ? ` ${scorerReason}` : ""}${test}`;
}

export async function list(options: OutputOptions): Promise<void> {
  const tasks = await withApi(["data"], ({ api }) => api.tasks.list());
  const rows = tasks.map(({ name, family, size, hidden }) => [name, family, size, hidden]);
  printResult(options, tasks, table(["task", "family", "size", "hidden items"], rows));
}

export async function items(name: string, options: OutputOptions): Promise<void> {
  const all = await withApi(["data"], ({ api }) => api.tasks.items({ name }));
  // A line for each, as a table of long texts would be unreadable, and slow to lay out.
  const lines = all.map(({ split, input, answer }) =>
    [split, input, answer].map((text) => text.replace(/\s+/g, " ")).join("\t"),
  );
  printResult(options, all, lines.join("\n"));
}

interface AddOptions extends UploadOptions {
  preview?: boolean;
  option?: string[];
  package?: string;
}

const FOR_FILES = ["inputColumn", "answerColumn", "seed", "test", "skipBadRows", "sheet", "headerRow"] as const;

function refuseFlags(options: AddOptions, kind: string, ...keys: (keyof AddOptions)[]): void {
  const flag = keys
    .find((key) => options[key] !== undefined)
    ?.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  if (flag) throw new InputError(`--${flag} is not for a task from ${kind}.`);
}

async function addLabelled(file: string, options: AddOptions) {
  refuseFlags(options, "inputs and answers", "option");
  const upload = await uploadOf(file, options);
  return withApi(["data"], async ({ api }) => {
    const preview = await api.tasks.preview(upload);
    if (!options.preview) await api.tasks.add(upload);
    return preview;
  });
}

function addEnvironment(file: string, options: AddOptions) {
  refuseFlags(options, "an environment", "description", "scorer", "tolerance", "option", "judge", ...FOR_FILES);
  const request = parseInput(
    EnvironmentRequest,
    { ...options, baseModels: options.baseModel, code: readText(file) },
    "The task",
  );
  return withWorker((api) =>
    api.tasks.addEnvironment({ ...request, baseModels: options.baseModel, isPreview: options.preview }),
  );
}

function addGenerator(generator: string, options: AddOptions) {
  refuseFlags(options, "reasoning-gym", ...FOR_FILES);
  const toml = parseToml((options.option ?? []).join("\n"));
  if (!toml.ok) throw new InputError("--option takes KEY=VALUE, once for each key, with a number, true or false.");
  const settings = {
    ...options,
    generator,
    options: toml.value,
    baseModels: options.baseModel,
    scorer: scorerOf(options),
  };
  const request = parseInput(GeneratorRequest, settings, "The task");
  printProgress(
    `Drawing items from ${generator}. The first such task also installs reasoning-gym, in a minute or two.`,
  );
  return withWorker((api) =>
    api.tasks.addGenerator({ ...request, baseModels: options.baseModel, isPreview: options.preview }),
  );
}

function addFromVerifiers(taskset: string, options: AddOptions) {
  refuseIfRemote("A taskset is code that the server would run with no sandbox");
  refuseFlags(options, "verifiers", "scorer", "tolerance", "judge", ...FOR_FILES);
  const toml = parseToml((options.option ?? []).join("\n"));
  if (!toml.ok) throw new InputError("--option takes KEY=VALUE, once for each key, with a value as in TOML.");
  const request = parseInput(
    TasksetRequest,
    { ...options, taskset, options: toml.value, baseModels: options.baseModel },
    "The task",
  );
  printProgress(`Installing ${taskset} with verifiers, and trying it. That takes a few minutes.`);
  return withServices(["data"], ({ db }) =>
    addTaskset(db, { ...request, baseModels: options.baseModel }, options.preview),
  );
}

function withWorker<T>(work: (api: Api) => Promise<T>): Promise<T> {
  return withApi(TRAINING_SERVICES, async (connection) => {
    if (isLocal(connection)) await waitForNodes(connection);
    return work(connection.api);
  });
}

export async function add(file: string, options: AddOptions): Promise<void> {
  const [, library, id = ""] = file.match(/^(reasoning-gym|verifiers):(.*)/s) ?? [];
  if (library !== "verifiers") refuseFlags(options, "anything but verifiers", "package");
  const fromFile = /\.py$/i.test(file) ? addEnvironment : addLabelled;
  const task = await (library
    ? (library === "verifiers" ? addFromVerifiers : addGenerator)(id, options)
    : fromFile(file, options));
  for (const warning of task.warnings) printProgress(`Warning: ${warning}`);
  const read = "rowsRead" in task ? (task as Awaited<ReturnType<typeof addLabelled>>) : undefined;
  const brief = (text: string) => JSON.stringify(text.length > 60 ? `${text.slice(0, 59)}…` : text).slice(1, -1);
  const lines = [
    table(
      ["input", "answer"],
      task.sample.map(({ input, answer }) => [brief(input), brief(answer)]),
    ),
    `${task.items} items: ${task.train} train, ${task.selection} selection, ${task.hidden} hidden.`,
    read && readingLine(read),
    read?.labelCounts &&
      `Labels: ${read.labelCounts.map(({ label, count }) => `${brief(label)} (${count})`).join(", ")}.`,
    task.labels && `Majority baseline: ${formatScore(task.majorityBaseline)}.`,
    options.preview ? "Nothing was saved." : `Saved as ${task.name}.`,
  ];
  printResult(options, task, lines.filter(Boolean).join("\n"));
}

export async function remove(name: string, options: OutputOptions): Promise<void> {
  await withApi(["data"], ({ api }) => api.tasks.delete({ name }));
  printResult(options, { name }, `Deleted ${name} and its items. Any runs and models of it stay.`);
}

export async function rename(name: string, to: string, options: OutputOptions): Promise<void> {
  await withApi(["data"], ({ api }) => api.tasks.rename({ name, to }));
  printResult(options, { name: to }, `${name} is now ${to}.`);
}

export async function copy(name: string, to: string, options: Omit<UploadOptions, "name">): Promise<void> {
  const { description, seed, baseModel: baseModels } = options;
  const scorer = parseInput(Scorer.optional(), scorerOf(options), "The scorer");
  const task = await withApi(["data"], ({ api }) =>
    api.tasks.copy({ name, to, description, seed, baseModels, scorer }),
  );
  for (const warning of task.warnings) printProgress(`Warning: ${warning}`);
  printResult(options, task, `Saved as ${task.name}.`);
}

export async function example(
  name: string,
  folder: string,
  options: OutputOptions & { force?: boolean; baseModel?: string[] },
): Promise<void> {
  const baseModels = options.baseModel ?? [];
  const task = await loadOutline(name, baseModels);
  const paths = writeFiles(folder, task.referenceJob, options.force);
  const flags = [`--task ${task.name}`, ...baseModels.map((model) => `--base-model ${model}`)].join(" ");
  const text = `Wrote ${paths.join(" and ")}.\nTrain it with: trainwright job run ${folder} ${flags}`;
  printResult(options, { task: task.name, files: paths }, text);
}
