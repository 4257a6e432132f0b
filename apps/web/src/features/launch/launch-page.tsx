"use client";
import { useQuery } from "@tanstack/react-query";
import { forkOf, type RunConfig, type RunConfigInput } from "@trainwright/core";
import { useTRPC } from "~/data/trpc.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { LaunchForm } from "./launch-form.tsx";
import { runSections } from "./settings.ts";

type Mode = RunConfig["mode"] | undefined;

export function LaunchPage({ mode }: { mode: Mode }) {
  const intro =
    "The defaults are the nano preset: a tiny agent learns to train two tiny models, on this machine, for nothing.";
  return <Launch title="New run" intro={intro} start={{ mode }} />;
}

export function ForkPage({ runId, step, mode }: { runId: string; step?: number; mode: Mode }) {
  // Not refetched, so that "the latest checkpoint" cannot change under the form.
  const parent = useQuery(useTRPC().runs.get.queryOptions({ runId }, { refetchOnWindowFocus: false }));
  return (
    <Loaded query={parent}>
      {({ name, config, lastCheckpoint }) => {
        const from = { runId, step: step ?? lastCheckpoint ?? 0 };
        const intro = `Starts from the agent of “${name}” as it was after step ${from.step}.`;
        const title = mode === "evaluate" ? "Evaluate a checkpoint" : "Fork a run";
        return <Launch title={title} intro={intro} start={forkOf(name, config, mode)} from={from} />;
      }}
    </Loaded>
  );
}

interface LaunchProps {
  title: string;
  intro: string;
  start: RunConfigInput;
  from?: { runId: string; step: number };
}

function Launch({ title, intro, start, from }: LaunchProps) {
  const tasks = useQuery(useTRPC().tasks.list.queryOptions());
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-4">
      <PageHeader title={title} trail={[{ label: "Runs", href: "/" }]} />
      <p className="text-muted">{intro}</p>
      <Loaded query={tasks}>
        {(all) => <LaunchForm start={start} from={from} sections={runSections(all, !!from)} action="Launch run" />}
      </Loaded>
    </div>
  );
}
