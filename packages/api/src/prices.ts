/** What a run's chat APIs will charge, as far as that is known before it starts. */
import {
  type ApiModel,
  apiModelsOf,
  hasBudget,
  isPriced,
  type ListPrices,
  pricesOf,
  type RunConfig,
  SettingError,
  type SettingProblem,
  usesPlaybook,
} from "@trainwright/core";
import { judgesOf, type RunTasks, tasksOfRun } from "@trainwright/tasks";
import { askWorker } from "./ask-worker.ts";
import type { Context } from "./trpc.ts";

const ANSWER_TIMEOUT_MS = 15_000;

/** Undefined if the run calls no chat API, or nobody can look its prices up. */
export async function listPricesOf(
  context: Context,
  config: RunConfig,
  tasks: RunTasks,
): Promise<ListPrices | undefined> {
  const models = [...apiModelsOf(config), ...judgesOf(tasks)];
  if (models.length === 0) return undefined;
  const asked = await askWorker<ListPrices>(context, { kind: "prices", config }, ANSWER_TIMEOUT_MS);
  return asked ?? context.lookUpPrices?.(models);
}

/** A budget would leave their calls uncounted. `kept` are the list prices of a run that has some already. */
export async function unpricedCalls(
  context: Context,
  config: RunConfig,
  { played, heldOut }: RunTasks,
  kept: ListPrices | null = null,
): Promise<SettingProblem[]> {
  if (!hasBudget(config)) return [];
  const judges = [...played, ...heldOut].flatMap(({ name, scorer }) =>
    scorer.kind === "judge"
      ? { model: scorer, advice: `, the judge of ${name}. Copy the task, and give them (--judge-price).` }
      : [],
  );
  const others = apiModelsOf(config).map((model: ApiModel) => ({
    model,
    advice:
      model === config.agent
        ? " (--input-price and --output-price)."
        : usesPlaybook(config)
          ? " (playbook.inputPriceUsdPerMillion and playbook.outputPriceUsdPerMillion)."
          : " (--compare-price).",
  }));
  const unpriced = [...judges, ...others].filter(({ model }) => !isPriced(model));
  if (unpriced.length === 0) return [];
  const listPrices = kept ?? (await listPricesOf(context, config, { played, heldOut }));
  const why = listPrices ? "" : " No worker answered when asked for its list prices.";
  return unpriced
    .filter(({ model }) => !isPriced(pricesOf(model, listPrices)))
    .map(({ model, advice }) => ({
      key: config.budgetUsd === undefined ? "tune.budgetUsd" : "budgetUsd",
      message: `a budget needs the input and output prices of ${model.model}${advice}${why}`,
    }));
}

export async function refuseUnpriced(context: Context, config: RunConfig, kept?: ListPrices | null): Promise<void> {
  const [problem] = await unpricedCalls(context, config, await tasksOfRun(context.db, config), kept);
  if (problem) throw new SettingError(problem);
}
