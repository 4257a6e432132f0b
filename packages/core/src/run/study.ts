/** A study's plan: one config, played with several seeds in each of some arms. */
import { z } from "zod";
import { describeIssue, InputError, inPlainWords } from "../errors.ts";
import { usesPlaybook } from "../playbook/settings.ts";
import { MAX_SEED } from "../random.ts";
import { RunConfig } from "./config.ts";
import { learnsFromReward, MAIN_MODES, trainsAgent } from "./modes/index.ts";
import { overlay } from "./presets.ts";

type Tree = Record<string, unknown>;

export const MAX_STUDY_RUNS = 200;
export const DEFAULT_SEEDS = 3;
/** These belong to the study as a whole. */
export const isVariable = (path: string): boolean => !/^(name|seed|budgetUsd|mode|suite|study)(\.|$)/.test(path);

const Table = z.record(z.string(), z.unknown());

/** TOML reads `agent.temperature = […]` as a table in a table. */
export function byPath(tree: unknown, prefix = ""): [string, unknown][] {
  const table = Table.safeParse(tree).data;
  if (!table) return [[prefix.slice(0, -1), tree]];
  return Object.entries(table).flatMap(([key, value]) => byPath(value, `${prefix}${key}.`));
}

export const StudySettings = z.strictObject({
  /** Counted from the config's own seed. Every arm has the same ones. */
  seeds: z.int().min(1).max(MAX_STUDY_RUNS).default(DEFAULT_SEEDS),
  /** Each combination of these values is an arm. */
  vary: Table.default({}),
  /** One more arm, whose agent never changes. */
  control: z.boolean().default(false),
});
export type StudySettings = z.infer<typeof StudySettings>;

export interface StudyPlan {
  /** As they were given, so that defaults follow whatever an arm changes. */
  settings: Tree;
  study: StudySettings;
  /** What each arm changes, by path. */
  arms: Tree[];
}

export interface PlannedStudy extends StudyPlan {
  name: string;
  /** Seed by seed, so that the arms start level. */
  runs: { arm: number; config: RunConfig }[];
}

export function armName(changes: Tree): string {
  const parts = Object.entries(changes).map(([path, value]) => `${path} = ${[value].flat().join("+") || "none"}`);
  return parts.join(", ") || "as set";
}

export function variedValues(vary: Tree): [string, unknown[]][] {
  return byPath(vary).map(([path, values]) => {
    const refuse = (why: string) => new InputError(`study.vary.${path}: ${why}.`);
    if (!isVariable(path)) throw refuse("this is the same for a whole study");
    if (!Array.isArray(values) || values.length === 0) throw refuse("must be a list of values");
    if (new Set(values.map((value) => JSON.stringify(value))).size < values.length) throw refuse("has a value twice");
    return [path, values];
  });
}

function configOf(settings: Tree, changes: Tree): RunConfig {
  const nested = Object.entries(changes).map(
    ([path, value]) => path.split(".").reduceRight((inner, key) => ({ [key]: inner }), value) as Tree,
  );
  const { data: config, error } = RunConfig.safeParse(nested.reduce(overlay, settings));
  if (!config) {
    const problems = error.issues.map(inPlainWords).flatMap(describeIssue).join("; ");
    throw new InputError(nested.length > 0 ? `With ${armName(changes)}: ${problems}` : problems);
  }
  if (!MAIN_MODES.includes(config.mode)) throw new InputError(`A study's mode is ${MAIN_MODES.join(" or ")}.`);
  return config;
}

export const isControl = (config: RunConfig): boolean =>
  learnsFromReward(config) && (usesPlaybook(config) ? config.playbook.maxEdits : config.learningRate) === 0;

const shortened = (text: string, length: number) => [...text].slice(0, length).join("");

export function planStudy(settings: Tree, study: StudySettings): PlannedStudy {
  const varied = variedValues(study.vary);
  const count = study.seeds * (varied.reduce((arms, [, values]) => arms * values.length, 1) + Number(study.control));
  if (count > MAX_STUDY_RUNS)
    throw new InputError(`A study has at most ${MAX_STUDY_RUNS} runs, and this has ${count}.`);
  const combinations = varied.reduce<Tree[]>(
    (arms, [path, values]) => arms.flatMap((arm) => values.map((value) => ({ ...arm, [path]: value }))),
    [{}],
  );
  const base = configOf(settings, combinations[0] ?? {});
  if (study.control && !learnsFromReward(base))
    throw new InputError("study.control: an agent that is only evaluated learns nothing, and needs no control.");
  const hasControl = combinations.some((arm) => isControl(configOf(settings, arm)));
  // The control comes first, as the others are read against it.
  const arms =
    study.control && !hasControl
      ? [usesPlaybook(base) ? { "playbook.maxEdits": 0 } : { learningRate: 0 }, ...combinations]
      : combinations;
  const subject = varied.map(([path]) => path).join(" and ") || (trainsAgent(base) ? base.preset : base.agent.model);
  const name = base.name ?? shortened(`Study of ${subject}`, 100);
  const configs = arms.map((arm) => configOf(settings, arm));
  const runs = Array.from({ length: study.seeds }, (_, index) => (base.seed + index) % (MAX_SEED + 1)).flatMap((seed) =>
    configs.map((config, arm) => {
      const label = `${shortened(name, 40)} · ${shortened(armName(arms[arm] ?? {}), 45)}, seed ${seed}`;
      return { arm, config: { ...config, seed, name: label } };
    }),
  );
  return { name, settings, study, arms, runs };
}

/** An arm's runs differ only in seed and name, so its first stands for all. */
export const armConfigsOf = ({ runs, arms }: PlannedStudy): RunConfig[] =>
  runs.slice(0, arms.length).map(({ config }) => config);
