import {
  configWarnings,
  dataNotice,
  formatDuration,
  learnsFromReward,
  modeOf,
  onlineNotice,
  paidServicesOf,
  playsInstances,
  type RunConfig,
  type RunConfigInput,
  StudySettings,
} from "@trainwright/core";
import clsx from "clsx";
import { useRouter } from "next/navigation";
import { parseAsBoolean, useQueryState } from "nuqs";
import type { FormEvent } from "react";
import { useTRPCClient } from "~/data/trpc.tsx";
import { useAction, useLaunchKey } from "~/data/use-action.ts";
import { Button } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";
import { ConfigFile } from "./config-file.tsx";
import { applyEdits, type Edits, editsFor } from "./edits.ts";
import { EstimateCard, type Launched } from "./estimate-card.tsx";
import { FIELD_GRID, FoldedSettings } from "./folded-settings.tsx";
import { ChecksCard, useChecks, useProblems } from "./preflight.tsx";
import { SettingField } from "./setting-field.tsx";
import type { Sections, Setting } from "./settings/setting.ts";
import { StudyCard } from "./study-card.tsx";
import { editsForStudy, studyIn } from "./study-edits.ts";
import { useEdits } from "./use-edits.ts";

interface LaunchFormProps {
  /** What is not here, and is not edited, follows the preset and the kind of agent. */
  start: RunConfigInput;
  /** The form opens showing this. */
  copied?: RunConfig;
  sections: Sections;
  /** The paths of the settings that come first. With these, the others are folded, and a study is offered. */
  essentials?: string[];
  action: string;
  from?: { runId: string; step: number };
}

function planOf({ steps, tune }: RunConfig): string {
  const time = tune.minutes === undefined ? "" : `, in ${formatDuration(tune.minutes * 60)} at most`;
  return `The quickest models train first${time}.${steps > 0 ? ` Then the agent has up to ${steps} tries.` : ""}`;
}

export function LaunchForm({ start, copied, sections, essentials, action, from }: LaunchFormProps) {
  const [api, router, launchKey] = [useTRPCClient(), useRouter(), useLaunchKey()];
  const [isStudy] = useQueryState("study", parseAsBoolean);
  const [edits, setEdits] = useEdits(() => ({
    ...(copied && editsFor(start, sections, copied)),
    ...(isStudy && editsForStudy(StudySettings.parse({ control: true }))),
  }));
  const form = applyEdits(start, sections, edits);
  const { config, draft, input, shown, defaultOf } = form;
  const settings = shown.flatMap(([, some]) => some);
  const study = essentials ? studyIn(edits, form.settings, draft && input) : null;
  const launched: Launched | undefined = study
    ? study.plan && { config: input, study: study.study }
    : draft && { config: draft };
  const [checks, refused] = [useChecks(draft), useProblems(draft, from)];
  const hasFailed = (results = checks.data) => results?.some(({ result }) => result === "failed") ?? false;
  const launch = useAction({
    async mutationFn(valid: Launched) {
      if ((await refused.findNow()).length > 0) return null;
      // A check that has failed in plain sight does not stop a second click.
      if (!hasFailed() && hasFailed((await checks.checkNow()).data)) return null;
      return valid.study
        ? `/studies/${(await api.studies.launch.mutate({ ...valid, from, launchKey })).studyId}`
        : `/runs/${(await api.runs.launch.mutate({ config: valid.config, from, launchKey })).runId}`;
    },
    onSuccess: (href) => href && router.push(href),
  });
  const isPaid = draft !== undefined && paidServicesOf(draft).length > 0;
  const { seeksModel: isTuning, pinsGpus } = modeOf({ mode: start.mode ?? "train" });
  const notice =
    config &&
    config.tasks.length > 0 &&
    !config.suite &&
    !playsInstances(config) &&
    config.steps > 0 &&
    dataNotice(config.agent);
  const errorOf = ({ path }: Setting) =>
    form.errorAt(path) ??
    refused.found.find(({ key }) => key === path)?.message ??
    checks.data?.find(({ result, setting }) => result === "failed" && setting === path)?.detail;
  const problems = [
    ...form.problems,
    ...refused.found.map(
      ({ key, message }) => settings.find(({ path }) => path === key)?.label ?? `${key} (${message})`,
    ),
    ...(study?.error || study?.seedsError ? ["Study"] : []),
  ];
  const verb = study ? "Launch study" : action;

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (launched && problems.length === 0) launch.mutate(launched);
  }
  function replaceEdits(next: Partial<Edits>): void {
    if (launch.error) launch.reset();
    setEdits(Object.fromEntries(Object.entries(next).filter(([, text]) => text !== undefined)) as Edits);
  }
  const edit = (changes: Partial<Edits>) => replaceEdits({ ...edits, ...changes });
  const textOf = (setting: Setting) => edits[setting.path] ?? defaultOf(setting);
  const fieldOf = (setting: Setting) => (
    <SettingField
      key={setting.path}
      setting={setting}
      text={edits[setting.path]}
      byDefault={defaultOf(setting)}
      error={errorOf(setting)}
      onChange={(text) => edit({ [setting.path]: text })}
    />
  );
  const first = essentials?.flatMap((path) => settings.filter((setting) => setting.path === path));

  return (
    <form
      onSubmit={submit}
      className={clsx("grid items-start gap-4", !isTuning && "lg:grid-cols-[minmax(0,1fr)_20rem]")}
    >
      <div className="flex min-w-0 flex-col gap-4">
        {(first ? [["Main settings", first] as const] : shown)
          .filter(([, some]) => some.length > 0)
          .map(([title, some]) => (
            <Card key={title} title={title}>
              <div
                className={
                  isTuning
                    ? "grid gap-4 sm:grid-cols-2"
                    : first
                      ? "grid gap-4 sm:grid-cols-3 xl:grid-cols-5"
                      : FIELD_GRID
                }
              >
                {some.map(fieldOf)}
              </div>
            </Card>
          ))}
        {first && (
          <>
            <StudyCard
              {...{ edits, settings, study, textOf }}
              isLearning={!draft || learnsFromReward(draft)}
              onChange={edit}
            />
            <FoldedSettings
              sections={shown.map(([title, some]) => [title, some.filter((setting) => !first.includes(setting))])}
              isChanged={(setting) => setting.path in edits && textOf(setting) !== defaultOf(setting)}
              hasError={(setting) => errorOf(setting) !== undefined}
              fieldOf={fieldOf}
            />
          </>
        )}
      </div>
      <div className={clsx("flex min-w-0 flex-col gap-3", !isTuning && "lg:sticky lg:top-4")}>
        {!isTuning && <EstimateCard launched={launched} />}
        <ChecksCard checks={checks} />
        {[notice || [], draft ? [...configWarnings(draft), onlineNotice(draft) ?? []].flat() : []]
          .flat()
          .map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
        {launch.error && <Notice tone="bad">{launch.error.message}</Notice>}
        <div className="flex flex-wrap items-center gap-3">
          <Button
            type="submit"
            variant={hasFailed() ? "danger" : "primary"}
            disabled={problems.length > 0 || launch.isPending || !!launch.data}
          >
            {hasFailed() && !isPaid ? `${verb} anyway` : verb}
          </Button>
          {problems.length > 0 && <span className="text-bad">Fix first: {problems.join(", ")}</span>}
          {config && isTuning && <span className="text-muted">{planOf(config)}</span>}
        </div>
        {!isTuning && !pinsGpus && (
          <ConfigFile
            launched={launched}
            onImport={(file) =>
              replaceEdits({ ...editsFor(start, sections, file.config), ...(file.study && editsForStudy(file.study)) })
            }
          />
        )}
      </div>
    </form>
  );
}
