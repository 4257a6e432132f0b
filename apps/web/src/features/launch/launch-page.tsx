"use client";
import { useQuery } from "@tanstack/react-query";
import { agentOf, forkOf, learnsFromReward, modeOf } from "@trainwright/core";
import { parseAsInteger, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type ComponentProps, useEffect, useState } from "react";
import { useTRPC } from "~/data/trpc.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { Goals } from "./goals.tsx";
import { LaunchForm } from "./launch-form.tsx";
import { runSections } from "./settings/run.ts";
import { useSource, WithCopy } from "./with-copy.tsx";

const ORIGIN = { from: parseAsString, step: parseAsInteger, mode: parseAsStringLiteral(["train", "evaluate"]) };
const TRAIL = [{ label: "Runs", href: "/" }];
const PRICES = ["input", "output", "train"].map((kind) => `agent.${kind}PriceUsdPerMillion`);

const TRAINING = {
  title: "Train an agent",
  intro: "Choose a preset, and launch. Every other setting follows the preset until you change it.",
  essentials: ["preset", "agent.model", "steps", "budgetUsd", "name"],
};
const MEASURING = {
  title: "Measure an LLM",
  intro: "Pick the model. In a suite it plays the same contest as every other, and is ranked on the leaderboard.",
  essentials: ["agent.model", "suite", "steps", "agent.baseUrl", ...PRICES, "budgetUsd", "name"],
};

/** A link that carries settings in its fragment has made its choice. */
function useHasEdits(mode: string | null): boolean {
  const [hasEdits, setHasEdits] = useState(false);
  useEffect(() => {
    const follow = () => setHasEdits(!mode && location.hash.length > 1);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [mode]);
  return hasEdits;
}

export function LaunchPage() {
  const [{ from: runId, step, mode }] = useQueryStates(ORIGIN);
  const [parent, hasEdits] = [useSource(runId), useHasEdits(mode)];
  const chosen = mode && modeOf({ mode }).isOnLeaderboard ? mode : undefined;
  if (runId) {
    return (
      <Loaded query={parent}>
        {({ name, config, lastCheckpoint }) => {
          const from = { runId, step: step ?? lastCheckpoint ?? 0 };
          return (
            <Launch
              title={chosen ? "Evaluate a checkpoint" : "Fork a run"}
              intro={`Starts from the agent of “${name}” as it was after step ${from.step}, and from its settings.`}
              essentials={[
                "name",
                "steps",
                "budgetUsd",
                ...(chosen ? ["suite", "freshItems"] : ["learningRate"]),
                "playbook.start",
              ]}
              start={forkOf(name, config, chosen)}
              from={from}
            />
          );
        }}
      </Loaded>
    );
  }
  return (
    <WithCopy>
      {(copied, from) => {
        if (!copied && !mode && !hasEdits)
          return (
            <>
              <PageHeader title="What do you want to do?" trail={TRAIL} />
              <Goals />
            </>
          );
        const goal = chosen || (copied && !learnsFromReward(copied)) ? MEASURING : TRAINING;
        if (!from) return <Launch {...goal} start={{ mode: chosen }} copied={copied} />;
        const intro = "Starts from the same checkpoint as the run that it copies.";
        return <Launch {...goal} title="Copy a run" intro={intro} start={{ ...copied }} from={from} />;
      }}
    </WithCopy>
  );
}

interface LaunchProps extends Pick<ComponentProps<typeof LaunchForm>, "start" | "copied" | "from" | "essentials"> {
  title: string;
  intro: string;
}

function Launch({ title, intro, ...form }: LaunchProps) {
  const trpc = useTRPC();
  const tasks = useQuery(trpc.tasks.list.queryOptions());
  const runs = useQuery(trpc.runs.list.queryOptions(undefined, { refetchOnWindowFocus: false })).data ?? [];
  const agents = runs.map(({ agent }) => agent).filter((agent) => !agentOf(agent).isOutside);
  return (
    <>
      <PageHeader title={title} trail={[...TRAIL, { label: "New run", href: "/runs/new" }]} />
      <p className="-mt-2 text-muted">{intro}</p>
      <Loaded query={tasks}>
        {(all) => <LaunchForm {...form} sections={runSections(all, !!form.from, agents)} action="Launch run" />}
      </Loaded>
    </>
  );
}
