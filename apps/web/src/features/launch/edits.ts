/** The way between the form's text and a run's config. Validation is the schema's alone. */
import { RunConfig, type RunConfigInput } from "@trainwright/core";
import { splitList } from "~/ui/field.tsx";
import type { Sections, Setting } from "./settings.ts";

type Tree = Record<string, unknown>;

/** Each edited field's text, by path. A list is its items, joined by commas. */
export type Edits = Record<string, string>;

/** The settings that decide the others' defaults, and which of them are shown. */
const LEADING = ["preset", "mode", "agent.model"];

const valueAt = (tree: object, path: string) =>
  path.split(".").reduce<unknown>((at, key) => (at as Tree | undefined)?.[key], tree);

function valueOfText({ kind, isOptional }: Setting, text: string): unknown {
  if (kind === "list" || kind === "many") return splitList(text);
  if (isOptional && !text.trim()) return undefined;
  // Anything that is no number stays text, for the schema to refuse. Number("") would be 0.
  return kind === "number" && text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
}

function edited(start: RunConfigInput, settings: Setting[], edits: Edits): Tree {
  const draft: Tree = structuredClone(start);
  for (const setting of settings) {
    const text = edits[setting.path];
    if (text === undefined) continue;
    const [first = "", second] = setting.path.split(".");
    const value = valueOfText(setting, text);
    draft[first] = second ? { ...(draft[first] as Tree), [second]: value } : value;
  }
  return draft;
}

export function applyEdits(start: RunConfigInput, sections: Sections, edits: Edits) {
  const leading = Object.values(sections)
    .flat()
    .filter(({ path }) => LEADING.includes(path));
  const defaults = RunConfig.safeParse(edited(start, leading, edits)).data ?? RunConfig.parse(start);
  const shown = Object.entries(sections).map(
    ([title, all]) => [title, all.filter(({ when }) => when?.(defaults) ?? true)] as const,
  );
  const settings = shown.flatMap(([, some]) => some);

  const { data, error } = RunConfig.safeParse(edited(start, settings, edits));
  const issues = (error?.issues ?? []).map(({ path, message }) => {
    const key = path.join(".");
    return { key, message, setting: settings.find((each) => `${key}.`.startsWith(`${each.path}.`)) };
  });
  return {
    config: data,
    shown,
    textOf: ({ path, isOptional }: Setting) =>
      edits[path] ?? String(valueAt(isOptional ? start : defaults, path) ?? ""),
    errorAt: (path: string) => issues.find(({ setting }) => setting?.path === path)?.message,
    problems: [...new Set(issues.map(({ key, message, setting }) => setting?.label ?? `${key} (${message})`))],
  };
}
