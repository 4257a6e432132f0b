/** A task may be a generator of instances, each with hidden facts of its own, a starting job and data. */
import { type EvalItem, type Files, type Mending, parseToml, plural, readFile } from "@trainwright/core";

/** What an agent submitted, and how its model answered the hidden items. Both are empty if there is no model. */
export interface Attempted {
  files: Files;
  items: Pick<EvalItem, "messages" | "answer" | "reply">[];
}

export interface Planted extends Omit<Mending, "mended"> {
  /** From 0 to 1. */
  mendedBy(attempted: Attempted): number;
}

/** Its solved job is its task's reference job. */
export interface Instance {
  number: number;
  startingJob: Files;
  /** Such a file must stay as it is in the starting job, or stay absent. */
  isFixed?(path: string): boolean;
  /** Of the settings in its TOML files. */
  maxChanges?: number;
  /** If set, a job may be trained only on examples that pass. */
  admits?(prompt: string, answer: string): boolean;
  /** How many rows the agent may have labelled rightly. */
  labelChecks: number;
  rightLabelOf(id: number): { input: string; answer: string } | undefined;
  planted: Planted[];
}

function leavesOf(value: unknown, path: string): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${path}.${key}`));
}

const tomlsIn = (files: Files) =>
  Object.entries(files).flatMap(([path, text]) => (path.endsWith(".toml") ? [[path, parseToml(text)] as const] : []));

/** Each value in a job's TOML files as JSON, by a path such as "job.stages.0.steps". Unlike a line, a setting cannot hold several. */
export function settingsIn(files: Files): Map<string, string> {
  return new Map(
    tomlsIn(files).flatMap(([path, toml]) => (toml.ok ? leavesOf(toml.value, path.replace(/\.toml$/, "")) : [])),
  );
}

/** How a job breaks its instance's rules, in words for its author. */
export function breachesOf({ startingJob, isFixed, maxChanges }: Instance, files: Files): string[] {
  const breaches = Object.keys({ ...startingJob, ...files })
    .filter((path) => isFixed?.(path) && readFile(files, path) !== readFile(startingJob, path))
    .map((path) => `${path}: this task does not let it be changed`);
  if (maxChanges === undefined) return breaches;

  const unreadable = tomlsIn(files).flatMap(([path, toml]) => (toml.ok ? [] : `${path}: ${toml.errors.join(" ")}`));
  if (unreadable.length > 0) return [...breaches, ...unreadable];
  const [before, after] = [settingsIn(startingJob), settingsIn(files)];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
  const tooMany = `At most ${plural(maxChanges, "setting")} may differ from the starting job's, and these do: ${changed.join(", ")}`;
  return changed.length > maxChanges ? [...breaches, tooMany] : breaches;
}
