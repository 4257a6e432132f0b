import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, messageOf } from "@trainwright/core";
import { describeTasks, findTask } from "@trainwright/tasks";
import { type OutputOptions, printResult, table } from "../output.ts";
import { readText } from "../read-files.ts";

export function list(options: OutputOptions): void {
  const tasks = describeTasks();
  const rows = tasks.map(({ name, family, hidden, description }) => [
    name,
    family,
    hidden,
    description.split("\n")[0] ?? "",
  ]);
  printResult(options, tasks, table(["task", "family", "hidden", "description"], rows));
}

export function example(taskName: string, folder: string, options: OutputOptions & { force?: boolean }): void {
  const task = findTask(taskName);
  const files = Object.entries(task.referenceJob).map(([name, content]) => ({ path: join(folder, name), content }));
  const taken = !options.force && files.find(({ path, content }) => existsSync(path) && readText(path) !== content);
  if (taken) throw new InputError(`${taken.path} already exists. Choose another folder, or add --force to replace it.`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const { path, content } of files) writeFileSync(path, content);
  } catch (error) {
    throw new InputError(`${folder} cannot be written to: ${messageOf(error)}`);
  }
  const paths = files.map(({ path }) => path);
  const text = `Wrote ${paths.join(" and ")}.\nTrain it with: trainwright job run ${folder} --task ${task.name}`;
  printResult(options, { task: task.name, files: paths }, text);
}
