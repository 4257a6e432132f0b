import type { Score } from "@trainwright/core";
import type { Run } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { type Column, Table } from "~/ui/table.tsx";

type TaskScores = [task: string, scores: Record<string, Score>];

export function RunSetup({ run: { runId, config, baselines } }: { run: Run }) {
  const tasks = Object.entries(baselines ?? {}).sort(([a], [b]) => a.localeCompare(b));
  const models = [...new Set(tasks.flatMap(([, scores]) => Object.keys(scores)))];
  const columns: Column<TaskScores>[] = [
    { header: "Task", cell: ([task]) => task },
    ...models.map((model) => ({
      header: model,
      isNumeric: true,
      cell: ([, scores]: TaskScores) => <EvalScore score={scores[model]?.score} cutOff={scores[model]?.cutOffShare} />,
    })),
  ];
  const settings = {
    Mode: config.mode,
    Agent: config.agent.model,
    Batch: `${config.groupsPerStep} × ${config.groupSize} episodes`,
    ...(config.mode === "train" && {
      Adapter: `LoRA rank ${config.agent.loraRank} on ${config.agent.targetModules.join(", ")}`,
      "Steps off-policy": config.maxStepsOffPolicy,
      Loss: config.loss,
      "Learning rate": config.learningRate,
    }),
    Seed: config.seed,
    Id: runId,
  };
  return (
    <div className="flex min-w-0 flex-col gap-5">
      {baselines && (
        <Card title="Baselines" aside="Untrained hidden scores">
          <Table columns={columns} rows={tasks} keyOf={([task]) => task} />
        </Card>
      )}
      <Card title="Settings">
        <dl className="flex flex-col gap-1.5">
          {Object.entries(settings).map(([label, value]) => (
            <div key={label} className="flex justify-between gap-4">
              <dt className="text-muted">{label}</dt>
              <dd className="wrap-anywhere text-right">{value}</dd>
            </div>
          ))}
        </dl>
      </Card>
    </div>
  );
}
