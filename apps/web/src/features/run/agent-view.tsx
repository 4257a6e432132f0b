import { learnsPlaybook, trainsWeights, usesPlaybook } from "@trainwright/core";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { Run } from "~/data/trpc.tsx";
import { Tabs } from "~/ui/tabs.tsx";
import { EpisodeFinder } from "../episodes/episode-finder.tsx";
import { PlaybookView } from "../playbook/playbook-view.tsx";
import { CostView } from "./cost-view.tsx";
import { FailuresView } from "./failures-view.tsx";
import { HealthCharts } from "./health-charts.tsx";
import { LearningCharts } from "./learning-charts.tsx";
import { NowCard } from "./now-card.tsx";
import { RunDetails } from "./run-details.tsx";
import { RunStats } from "./run-stats.tsx";
import { StrategyCharts } from "./strategy-charts.tsx";
import { SummaryCard } from "./summary-card.tsx";
import { WithCurves } from "./with-curves.tsx";

const CHARTS = { learning: LearningCharts, failures: FailuresView, strategy: StrategyCharts, health: HealthCharts };
const TABS = ["playbook", "learning", "failures", "strategy", "health", "episodes", "cost", "details"] as const;

export function AgentView({ run }: { run: Run }) {
  // A suite is one step, which makes no curve.
  const first = run.config.suite ? "episodes" : learnsPlaybook(run.config) ? "playbook" : "learning";
  const [tab, setTab] = useQueryState(
    "tab",
    parseAsStringLiteral(TABS).withDefault(first).withOptions({ history: "push" }),
  );
  const isHidden = { health: !trainsWeights(run.config), playbook: !usesPlaybook(run.config) };
  const tabs = TABS.filter((each) => !Reflect.get(isHidden, each));
  return (
    <>
      <RunStats run={run} />
      {run.status === "running" || run.status === "paused" ? (
        <NowCard run={run} />
      ) : (
        run.stepsDone > 0 && <SummaryCard run={run} />
      )}
      <Tabs label="Views of the run" tabs={tabs} value={tab} onChange={setTab}>
        {tab === "playbook" ? (
          <PlaybookView run={run} />
        ) : tab === "episodes" ? (
          <EpisodeFinder run={run} />
        ) : tab === "cost" ? (
          <CostView run={run} />
        ) : tab === "details" ? (
          <RunDetails run={run} />
        ) : (
          <WithCurves run={run} Charts={CHARTS[tab]} hasParent={tab !== "failures"} />
        )}
      </Tabs>
    </>
  );
}
