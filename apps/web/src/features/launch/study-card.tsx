import { DEFAULT_SEEDS, plural } from "@trainwright/core";
import { Plus, X } from "lucide-react";
import { Button } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Field } from "~/ui/field.tsx";
import { Menu, MenuItem } from "~/ui/menu.tsx";
import { Notice } from "~/ui/notice.tsx";
import type { Edits } from "./edits.ts";
import { FIELD_GRID } from "./folded-settings.tsx";
import type { Setting } from "./settings/setting.ts";
import { CONTROL, canVary, SEEDS, type studyIn, VARY, variedPaths } from "./study-edits.ts";

interface StudyCardProps {
  edits: Edits;
  settings: Setting[];
  study: ReturnType<typeof studyIn>;
  isLearning: boolean;
  textOf(setting: Setting): string;
  onChange(changes: Partial<Edits>): void;
}

export function StudyCard({ edits, settings, study, isLearning, textOf, onChange }: StudyCardProps) {
  const [paths, hasControl] = [variedPaths(edits), edits[CONTROL] === "true"];
  // With one seed, arms could not be told from luck.
  const addArms = (changes: Edits) => onChange({ [SEEDS]: edits[SEEDS] ?? String(DEFAULT_SEEDS), ...changes });
  const { arms, runs } = study?.plan ?? {};
  return (
    <Card
      title="Study"
      aside={arms && runs ? `${plural(arms.length, "arm")}, ${plural(runs.length, "run")}, one budget` : "Optional"}
    >
      <div className={FIELD_GRID}>
        <Field
          field={{ kind: "number", label: "Seeds", hint: "Several show how much is luck." }}
          text={edits[SEEDS] ?? "1"}
          error={study?.seedsError}
          onChange={(text) => onChange({ [SEEDS]: text })}
        />
        {paths.map((path) => {
          const label = settings.find((each) => each.path === path)?.label ?? path;
          return (
            <Field
              key={path}
              field={{ kind: "text", label: `${label}, varied`, hint: "Values, separated by commas. Each is an arm." }}
              text={edits[VARY + path] ?? ""}
              after={
                <button type="button" className="link ml-1" onClick={() => onChange({ [VARY + path]: undefined })}>
                  Stop varying
                </button>
              }
              onChange={(text) => onChange({ [VARY + path]: text })}
            />
          );
        })}
      </div>
      <div className="flex flex-wrap items-center gap-2">
        <Menu label="Vary a setting">
          {settings
            .filter((setting) => canVary(setting) && !paths.includes(setting.path))
            .map((setting) => (
              <MenuItem
                key={setting.path}
                onSelect={() => addArms({ [VARY + setting.path]: textOf(setting).replace(/, ?/g, "+") })}
              >
                {setting.label}
              </MenuItem>
            ))}
        </Menu>
        {(isLearning || hasControl) && (
          <>
            <Button onClick={() => (hasControl ? onChange({ [CONTROL]: undefined }) : addArms({ [CONTROL]: "true" }))}>
              {hasControl ? <X /> : <Plus />} {hasControl ? "Remove the control" : "Add a control"}
            </Button>
            <span className="text-muted text-xs">
              A control has a learning rate of 0, or makes no edits, so its agent never changes.
            </span>
          </>
        )}
      </div>
      {study?.error && <Notice tone="bad">{study.error}</Notice>}
    </Card>
  );
}
