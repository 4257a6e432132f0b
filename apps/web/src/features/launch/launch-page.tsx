"use client";
import { useQuery } from "@tanstack/react-query";
import { forkOf } from "@trainwright/core";
import { parseAsInteger, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ComponentProps } from "react";
import { useTRPC } from "~/data/trpc.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { LaunchForm } from "./launch-form.tsx";
import { runSections } from "./settings.ts";
import { useSource, WithCopy } from "./with-copy.tsx";

const ORIGIN = { from: parseAsString, step: parseAsInteger, mode: parseAsStringLiteral(["evaluate"]) };

export function LaunchPage() {
  const [{ from: runId, step, mode }] = useQueryStates(ORIGIN);
  const parent = useSource(runId);
  if (!runId) {
    const intro = "Choose a preset, then change whatever you like. The rest follows the preset.";
    return (
      <WithCopy>
        {(copied) => <Launch title="New run" intro={intro} start={{ mode: mode ?? undefined }} copied={copied} />}
      </WithCopy>
    );
  }
  return (
    <Loaded query={parent}>
      {({ name, config, lastCheckpoint }) => {
        const from = { runId, step: step ?? lastCheckpoint ?? 0 };
        const intro = `Starts from the agent of “${name}” as it was after step ${from.step}, and from its settings.`;
        const title = mode ? "Evaluate a checkpoint" : "Fork a run";
        return <Launch title={title} intro={intro} start={forkOf(name, config, mode ?? undefined)} from={from} />;
      }}
    </Loaded>
  );
}

interface LaunchProps extends Pick<ComponentProps<typeof LaunchForm>, "start" | "copied" | "from"> {
  title: string;
  intro: string;
}

function Launch({ title, intro, ...form }: LaunchProps) {
  const tasks = useQuery(useTRPC().tasks.list.queryOptions());
  return (
    <>
      <PageHeader title={title} trail={[{ label: "Runs", href: "/" }]} />
      <p className="-mt-2 text-muted">{intro}</p>
      <Loaded query={tasks}>
        {(all) => <LaunchForm {...form} sections={runSections(all, !!form.from)} action="Launch run" />}
      </Loaded>
    </>
  );
}
