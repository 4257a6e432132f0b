import { flatSettings, isTextSetting, modeOf, rentsNodes, type Score } from "@trainwright/core";
import type { Run } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { type Column, Table } from "~/ui/table.tsx";
import { Code } from "~/ui/text.tsx";
import { HistoryCard } from "./history-card.tsx";
import { NotesCard } from "./notes-card.tsx";
import { StepTable } from "./step-table.tsx";

type TaskScores = [task: string, scores: Record<string, Score>];

export function RunDetails({ run }: { run: Run }) {
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[3fr_2fr]">
      <div className="flex min-w-0 flex-col gap-4">
        <NotesCard run={run} />
        <HistoryCard run={run} />
        <StepTable run={run} />
      </div>
      <div className="flex min-w-0 flex-col gap-4">
        {run.baselines && <Baselines tasks={Object.entries(run.baselines).sort(([a], [b]) => a.localeCompare(b))} />}
        {run.trackers.length > 0 && <Trackers trackers={run.trackers} />}
        <Settings run={run} />
      </div>
    </div>
  );
}

function Baselines({ tasks }: { tasks: TaskScores[] }) {
  const models = [...new Set(tasks.flatMap(([, scores]) => Object.keys(scores)))];
  const columns: Column<TaskScores>[] = [
    { header: "Task", cell: ([task]) => <span className="whitespace-nowrap">{task}</span> },
    ...models.map((model) => ({
      header: model,
      isNumeric: true,
      cell: ([, scores]: TaskScores) => <EvalScore score={scores[model]?.score} cutOff={scores[model]?.cutOffShare} />,
    })),
  ];
  return (
    <Card title="Baselines" aside="Untrained hidden scores">
      <Table columns={columns} rows={tasks} keyOf={([task]) => task} />
    </Card>
  );
}

function Trackers({ trackers }: Pick<Run, "trackers">) {
  return (
    <Card title="Trackers">
      {trackers.map(({ tracker, url, error, isBehind }) => (
        <p key={tracker} className="wrap-anywhere">
          {url ? (
            <a href={url} className="link" rel="noreferrer">
              {tracker}
            </a>
          ) : (
            tracker
          )}{" "}
          is {isBehind ? "behind" : "up to date"}. {error}
        </p>
      ))}
    </Card>
  );
}

export function Settings({ run: { runId, codeVersion, config } }: { run: Run }) {
  const { name: _, tune: _tune, imitate: _imitate, nodes, ...settings } = config;
  const { section } = modeOf(config);
  const entries = Object.entries(
    flatSettings({
      id: runId,
      version: codeVersion ?? undefined,
      ...settings,
      ...(rentsNodes(config) && { nodes }),
      ...(section && { [section]: config[section] }),
    }),
  );
  const isLong = ([path]: [string, string]) => isTextSetting(path);
  return (
    <Card title="Settings">
      <dl className="flex flex-col gap-1 text-xs">
        {entries
          .filter((entry) => entry[1] && !isLong(entry))
          .map(([path, value]) => (
            <div key={path} className="flex justify-between gap-4">
              <dt className="text-muted">{path}</dt>
              <dd className="wrap-anywhere text-right">{value}</dd>
            </div>
          ))}
      </dl>
      {entries.filter(isLong).map(([path, text]) => (
        <details key={path}>
          <summary className="cursor-pointer text-muted text-xs">{path}</summary>
          <Code text={text} path={path} />
        </details>
      ))}
    </Card>
  );
}
