/** The way between the form's text and a run's config. Validation is the schema's alone. */
import {
  inPlainWords,
  inSuite,
  missingBudget,
  modeOf,
  RunConfig,
  type RunConfigInput,
  SUITE_NAMES,
} from "@trainwright/core";
import { splitList } from "../../ui/split-list.ts";
import type { Sections, Setting } from "./settings/setting.ts";

type Tree = Record<string, unknown>;

/** Each edited field's text, by path. A list is its items, joined by commas, and files are JSON. */
export type Edits = Record<string, string>;

/** The settings that decide the others' defaults, and which of them are shown. */
const LEADING = [
  "preset",
  "suite",
  "mode",
  "learner",
  "tasks",
  "families",
  "agent.model",
  "tune.compare.model",
  "playbook.start",
  "playbook.writer",
  "trainer",
  "loss",
  "nodes.provider",
  "episode.brief",
];

export function textIn(tree: object, { path, kind }: Setting): string {
  const value = path.split(".").reduce<unknown>((at, key) => (at as Tree | undefined)?.[key], tree);
  return kind === "files" || kind === "json"
    ? (JSON.stringify(value) ?? "")
    : Array.isArray(value)
      ? value.join(kind === "list" ? ", " : ",")
      : String(value ?? "");
}

export function valueOfText({ kind, isOptional }: Setting, text: string): unknown {
  if (kind === "list" || kind === "many") return splitList(text);
  if (isOptional && !text.trim()) return undefined;
  if (kind === "one" && (text === "true" || text === "false")) return text === "true";
  if (kind === "files") return parseFiles(text);
  if (kind === "json") return parseOrKeep(text);
  // Anything that is no number stays text, for the schema to refuse. Number("") would be 0.
  return kind === "number" && text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
}

function parseOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function parseFiles(text: string): Record<string, string> {
  try {
    return Object.fromEntries(Object.entries(JSON.parse(text)).map(([path, content]) => [path, String(content)]));
  } catch {
    return {};
  }
}

function withValue(tree: Tree, [key = "", ...rest]: string[], value: unknown): Tree {
  return { ...tree, [key]: rest.length > 0 ? withValue((tree[key] ?? {}) as Tree, rest, value) : value };
}

export function edited(start: RunConfigInput, settings: Setting[], edits: Edits): Tree {
  let draft: Tree = start;
  for (const setting of settings) {
    const text = edits[setting.path];
    if (text !== undefined) draft = withValue(draft, setting.path.split("."), valueOfText(setting, text));
  }
  const suite = SUITE_NAMES.find((name) => name === draft.suite);
  return suite ? inSuite(suite, draft) : { ...draft, suiteVersion: undefined };
}

/** The config that the leading edits imply, and the settings that it has a use for. */
function lead(start: RunConfigInput, sections: Sections, edits: Edits, skipped?: Setting) {
  const all = Object.values(sections).flat();
  const leading = all.filter((setting) => LEADING.includes(setting.path) && setting !== skipped);
  const parse = (some: Setting[]) => RunConfig.safeParse(edited(start, some, edits)).data;
  // A name or a list is often invalid for a moment, while it is being edited.
  const defaults =
    parse(leading) ?? parse(leading.filter(({ kind }) => kind === "one" || kind === "cards")) ?? RunConfig.parse(start);
  const isUsedBy = (config: RunConfig) => (setting: Setting) => setting.when?.(config) ?? true;
  // An evaluation ignores the settings of training, but keeps them for when the mode is changed back.
  const isKept = modeOf(defaults).isOnLeaderboard ? isUsedBy({ ...defaults, mode: "train" }) : () => false;
  return {
    defaults,
    isUsed: isUsedBy(defaults),
    settings: all.filter((each) => isUsedBy(defaults)(each) || isKept(each)),
  };
}

export function applyEdits(start: RunConfigInput, sections: Sections, edits: Edits) {
  const { defaults, isUsed, settings } = lead(start, sections, edits);
  function defaultOf(setting: Setting): string {
    // Only a number has a preset's value to show. An optional agent is empty until one is named.
    if (setting.isOptional) return textIn(setting.kind === "number" ? defaults : start, setting);
    return textIn(LEADING.includes(setting.path) ? lead(start, sections, edits, setting).defaults : defaults, setting);
  }

  const input = edited(start, settings, edits);
  const { data, error } = RunConfig.safeParse(input);
  const issues = (error?.issues ?? []).map(inPlainWords).map((issue) => {
    const key = issue.path.join(".");
    const message =
      issue.code === "invalid_key" ? `${String(issue.path.at(-1))}: ${issue.issues[0]?.message}` : issue.message;
    return { key, message, setting: settings.find((each) => `${key}.`.startsWith(`${each.path}.`)) };
  });
  const budget = data && missingBudget(data);
  if (budget)
    issues.push({ key: "budgetUsd", message: budget, setting: settings.find(({ path }) => path === "budgetUsd") });
  return {
    config: budget ? undefined : data,
    /** It can be checked and estimated before it has a budget, which the estimate helps to choose. */
    draft: data,
    /** Before any default is filled in. */
    input,
    settings,
    shown: Object.entries(sections).map(
      ([title, all]) =>
        [title, all.filter((each) => isUsed(each) || issues.some(({ setting }) => setting === each))] as const,
    ),
    defaultOf,
    errorAt: (path: string) => issues.find(({ setting }) => setting?.path === path)?.message,
    problems: [...new Set(issues.map(({ key, message, setting }) => setting?.label ?? `${key} (${message})`))],
  };
}

/** The fewest edits that make the form show `config`. */
export function editsFor(start: RunConfigInput, sections: Sections, config: RunConfig): Edits {
  const all = Object.values(sections).flat();
  const every = Object.fromEntries(all.map((setting) => [setting.path, textIn(config, setting)]));
  const { settings, defaultOf } = applyEdits(start, sections, every);
  const changed = settings.filter((setting) => every[setting.path] !== defaultOf(setting));
  return Object.fromEntries(changed.map((setting) => [setting.path, textIn(config, setting)]));
}
