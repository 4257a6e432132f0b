import { useMutation } from "@tanstack/react-query";
import { configWarnings, dataNotice, type RunConfig, type RunConfigInput } from "@trainwright/core";
import clsx from "clsx";
import { useRouter } from "next/navigation";
import { type FormEvent, useState } from "react";
import { useTRPC } from "~/data/trpc.tsx";
import { Button } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Field } from "~/ui/field.tsx";
import { Notice } from "~/ui/notice.tsx";
import { applyEdits, type Edits } from "./edits.ts";
import type { Sections } from "./settings.ts";

interface LaunchFormProps {
  /** What is not here, and is not edited, follows the preset and the kind of agent. */
  start: RunConfigInput;
  sections: Sections;
  action: string;
  from?: { runId: string; step: number };
}

function sizeOf({ mode, steps, groupsPerStep, groupSize }: RunConfig): string {
  if (mode !== "tune") return `${(steps * groupsPerStep * groupSize).toLocaleString("en")} episodes`;
  return steps === 0
    ? "The reference job alone. Your data stays on this machine."
    : `The reference job, then up to ${steps} tries`;
}

export function LaunchForm({ start, sections, action, from }: LaunchFormProps) {
  const router = useRouter();
  const [edits, setEdits] = useState<Edits>({});
  const launch = useMutation(
    useTRPC().runs.launch.mutationOptions({ onSuccess: ({ runId }) => router.push(`/runs/${runId}`) }),
  );
  const { config, shown, textOf, errorAt, problems } = applyEdits(start, sections, edits);
  const isTuning = start.mode === "tune";
  const notice = config && config.tasks.length > 0 && config.steps > 0 && dataNotice(config.agent);

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (config) launch.mutate({ config, from });
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-4">
      {shown.map(([title, settings]) => (
        <Card key={title} title={title}>
          <div className={clsx("grid gap-4", isTuning ? "sm:grid-cols-2" : "sm:grid-cols-3")}>
            {settings.map((setting) => (
              <Field
                key={setting.path}
                field={setting}
                text={textOf(setting)}
                error={errorAt(setting.path)}
                onChange={(text) => setEdits({ ...edits, [setting.path]: text })}
              />
            ))}
          </div>
        </Card>
      ))}
      <div className={clsx("flex flex-col gap-2", !isTuning && "sticky bottom-0 border-t bg-page py-3")}>
        {[notice || [], config ? configWarnings(config) : []].flat().map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        {launch.error && <Notice tone="bad">{launch.error.message}</Notice>}
        <div className="flex items-center gap-3">
          <Button type="submit" variant="primary" disabled={!config || launch.isPending || launch.isSuccess}>
            {action}
          </Button>
          <span className={config ? "text-muted" : "text-bad"}>
            {config ? sizeOf(config) : `Fix first: ${problems.join(", ")}`}
          </span>
        </div>
      </div>
    </form>
  );
}
