"use client";
import { useQuery } from "@tanstack/react-query";
import { DEFAULT_RUN_CONFIG, forkOf, type RunConfig } from "@trainwright/core";
import { useTRPC } from "~/data/trpc.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { LaunchForm } from "./launch-form.tsx";

export function LaunchPage() {
  const intro = "The nano preset: a tiny agent learns to train two tiny models, on this machine, for nothing.";
  return <Launch title="New run" intro={intro} base={DEFAULT_RUN_CONFIG} />;
}

export function ForkPage({ runId, step }: { runId: string; step?: number }) {
  // Not refetched, so that "the latest checkpoint" cannot change under the form.
  const parent = useQuery(useTRPC().runs.get.queryOptions({ runId }, { refetchOnWindowFocus: false }));
  return (
    <Loaded query={parent}>
      {({ name, config, stepsDone }) => {
        const from = { runId, step: step ?? stepsDone };
        const intro = `Starts from the agent of “${name}” as it was after step ${from.step}.`;
        return <Launch title="Fork a run" intro={intro} base={forkOf(name, config)} from={from} />;
      }}
    </Loaded>
  );
}

interface LaunchProps {
  title: string;
  intro: string;
  base: RunConfig;
  from?: { runId: string; step: number };
}

function Launch({ title, intro, base, from }: LaunchProps) {
  const tasks = useQuery(useTRPC().tasks.list.queryOptions());
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-4">
      <PageHeader title={title} trail={[{ label: "Runs", href: "/" }]} />
      <p className="text-muted">{intro}</p>
      <Loaded query={tasks}>
        {(all) => <LaunchForm base={base} from={from} taskNames={all.map(({ name }) => name)} />}
      </Loaded>
    </div>
  );
}
