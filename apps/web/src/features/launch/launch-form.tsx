import { useMutation } from "@tanstack/react-query";
import { configWarnings, type RunConfig } from "@trainwright/core";
import { useRouter } from "next/navigation";
import { type FormEvent, useState } from "react";
import { useTRPC } from "~/data/trpc.tsx";
import { Button } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";
import { SettingField } from "./setting-field.tsx";
import { applyEdits, type Edits, sections, textOf } from "./settings.ts";

interface LaunchFormProps {
  base: RunConfig;
  taskNames: string[];
  from?: { runId: string; step: number };
}

export function LaunchForm({ base, taskNames, from }: LaunchFormProps) {
  const router = useRouter();
  const [edits, setEdits] = useState<Edits>({});
  const launch = useMutation(
    useTRPC().runs.launch.mutationOptions({ onSuccess: ({ runId }) => router.push(`/runs/${runId}`) }),
  );
  const groups = sections(taskNames);
  const settings = Object.values(groups).flat();
  const { config, errorAt } = applyEdits(base, settings, edits);
  const wrong = settings.filter(({ path }) => errorAt(path)).map(({ label }) => label);

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (config) launch.mutate({ config, from });
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-4">
      {Object.entries(groups).map(([title, ofGroup]) => (
        <Card key={title} title={title}>
          <div className="grid gap-4 sm:grid-cols-3">
            {ofGroup.map((setting) => (
              <SettingField
                key={setting.path}
                setting={setting}
                text={edits[setting.path] ?? textOf(base, setting.path)}
                error={errorAt(setting.path)}
                onChange={(text) => setEdits({ ...edits, [setting.path]: text })}
              />
            ))}
          </div>
        </Card>
      ))}
      <div className="sticky bottom-0 flex flex-col gap-2 border-t bg-page py-3">
        {(config ? configWarnings(config) : []).map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        {launch.error && <Notice tone="bad">{launch.error.message}</Notice>}
        <div className="flex items-center gap-3">
          <Button type="submit" variant="primary" disabled={!config || launch.isPending || launch.isSuccess}>
            Launch run
          </Button>
          <span className={config ? "text-muted" : "text-bad"}>
            {config
              ? `${(config.steps * config.groupsPerStep * config.groupSize).toLocaleString("en")} episodes`
              : `Fix first: ${wrong.join(", ")}`}
          </span>
        </div>
      </div>
    </form>
  );
}
