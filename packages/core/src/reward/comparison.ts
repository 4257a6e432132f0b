import { formatScore } from "../format.ts";
import { learnsOnSelectionItems } from "../playbook/rules.ts";
import type { RunConfig } from "../run/config.ts";
import { instanceFor } from "../run/instances.ts";
import { weighsTasks } from "../run/outer-loop.ts";
import { playsInstances } from "../run/suites.ts";
import { roundTogether } from "../statistics.ts";
import { TERMS, type Terms, total } from "./reward.ts";

const END_STEPS = 3;

/** How many steps stand for the start of a run, and for its end. */
export const endSteps = (stepsDone: number): number => Math.max(1, Math.min(END_STEPS, Math.floor(stepsDone / 2)));

/** The first few steps and the last few, of a run that has at least two. */
export function firstAndLast({ runId, stepsDone }: { runId: string; stepsDone: number }) {
  const size = endSteps(stepsDone);
  return [
    { runId, from: 1, to: size },
    { runId, from: stepsDone - size + 1, to: stepsDone },
  ] as const;
}

/** Each term's part in the change, rounded so that the figures shown add up exactly. Both sides are already weighed. */
export function rewardChange(from: Terms, to: Terms, digits = 3): { terms: Terms; change: number } {
  const shown = (value: number) => Number(value.toFixed(digits));
  const change = shown(shown(total(to)) - shown(total(from)));
  const parts = roundTogether(
    TERMS.map((term) => to[term] - from[term]),
    change,
    digits,
  );
  return { terms: Object.fromEntries(TERMS.map((term, index) => [term, parts[index]])) as Terms, change };
}

/** A config's values by their paths, as in TOML. */
export function flatSettings(settings: object, prefix = ""): Record<string, string> {
  const entries = Object.entries(settings).flatMap(([key, value]): [string, string][] => {
    if (Array.isArray(value)) return [[prefix + key, value.join(", ")]];
    if (typeof value === "object") return Object.entries(flatSettings(value, `${prefix}${key}.`));
    return value === undefined ? [] : [[prefix + key, String(value)]];
  });
  return Object.fromEntries(entries);
}

/** Whether the setting at this path is a text of many lines. */
export const isTextSetting = (path: string): boolean =>
  /^(episode\.(instructions|template)|playbook\.start)/.test(path);

const differ = (values: readonly unknown[]) => new Set(values.map((value) => JSON.stringify(value))).size > 1;

/** The settings on which the configs disagree, with each one's value. */
export function settingsDiff(
  configs: readonly (RunConfig & { checkpoint?: string })[],
): { path: string; values: (string | null)[] }[] {
  const flat = configs.map(({ name: _, ...settings }) => flatSettings(settings));
  return [...new Set(flat.flatMap(Object.keys))]
    .map((path) => ({ path, values: flat.map((settings) => settings[path] ?? null) }))
    .filter(({ values }) => differ(values));
}

export interface Compared {
  config: RunConfig;
  /** The eval version of each task that these episodes played. */
  taskVersions: Record<string, string>;
}

/** Why the sides' rewards do not measure the same thing. */
export function comparisonWarnings(sides: readonly Compared[]): string[] {
  const playing = sides.map(({ taskVersions }) => taskVersions).filter((tasks) => Object.keys(tasks).length > 0);
  const tasks = [...new Set(playing.flatMap(Object.keys))].sort();
  const unshared = tasks.filter((task) => playing.some((versions) => !(task in versions)));
  const changed = tasks.filter((task) => differ(playing.flatMap((versions) => versions[task] ?? [])));
  const warnings = [
    differ(sides.map(({ config }) => config.reward)) && "The rewards differ: the same job earns different amounts.",
    differ(sides.map(({ config }) => config.baseModels)) && "The base models differ, and so do the baselines.",
    sides.some(({ config }) => learnsOnSelectionItems(config)) &&
      "A playbook's steps are scored on selection items, which it was written from. Its Playbook tab has its gain on hidden ones.",
    differ(sides.flatMap(({ config }) => (playsInstances(config) ? instanceFor(config, 0, false) : []))) &&
      "The instances differ, and some are harder than others.",
    (sides.some(({ config }) => weighsTasks(config) && config.favourUntied) ||
      differ(sides.map(({ config }) => (weighsTasks(config) ? config.taskWeights : [])))) &&
      "The tasks are played in other shares, which moves the mean reward by itself. Compare by family, or by held-out reward.",
    unshared.length > 0 && `The tasks differ: not every side played ${unshared.join(", ")}.`,
    changed.length > 0 && `The hidden eval changed between these runs for ${changed.join(", ")}.`,
  ];
  return warnings.filter((warning) => warning !== false);
}

/** Of the results that are whole. A tie goes to the earlier. */
export function bestOf<Result extends { reward: number | null; isPartial: boolean }>(
  results: readonly Result[],
): Result | undefined {
  const whole = results.filter(({ reward, isPartial }) => !isPartial && Number.isFinite(reward));
  return whole.toSorted((a, b) => Number(b.reward) - Number(a.reward))[0];
}

export function formatHeldOut({ reward, isPartial }: { reward: number | null; isPartial: boolean }): string {
  return formatScore(reward) + (isPartial ? " (partial)" : "");
}
