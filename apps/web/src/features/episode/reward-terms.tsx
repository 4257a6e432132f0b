import { formatScore, type RewardSettings, roundTogether, type Terms } from "@trainwright/core";
import { type Column, Table } from "~/ui/table.tsx";
import { Term } from "~/ui/term.tsx";

type Scores = Record<"reward" | keyof Terms, number | null>;

interface Part {
  name: string;
  value: number | null;
  weight: number | null;
  adds?: number;
}

const precise = (score: number | null) => formatScore(score, 3);

const COLUMNS: Column<Part>[] = [
  { header: "Term", cell: ({ name, weight }) => (weight === null ? <strong>{name}</strong> : <Term>{name}</Term>) },
  { header: "Value", isNumeric: true, cell: ({ value, weight }) => weight !== null && precise(value) },
  { header: "Weight", isNumeric: true, cell: ({ weight }) => weight !== null && `× ${weight}` },
  {
    header: "Adds",
    isNumeric: true,
    cell: ({ value, weight, adds = null }) => (weight === null ? <strong>{precise(value)}</strong> : precise(adds)),
  },
];

/** How the weighted components add up to the reward, of one episode or of a mean. */
export function RewardTerms({ scores, settings }: { scores: Scores; settings: RewardSettings }) {
  const terms: Part[] = [
    { name: "Validation", value: scores.validation, weight: settings.validationWeight },
    { name: "Quality", value: scores.quality, weight: settings.qualityWeight },
    { name: "Speed", value: scores.speed, weight: settings.speedWeight },
    ...(scores.penalty ? [{ name: "No-attempt penalty", value: scores.penalty, weight: 1 }] : []),
    ...(scores.verbosity ? [{ name: "Verbosity", value: scores.verbosity, weight: 1 }] : []),
  ];
  const parts = terms.map(({ value, weight }) => Number(value) * Number(weight));
  const adds = scores.reward === null ? [] : roundTogether(parts, Number(precise(scores.reward)), 3);
  const rows = [
    ...terms.map((term, index) => ({ ...term, adds: adds[index] })),
    { name: "Reward", value: scores.reward, weight: null },
  ];
  return <Table columns={COLUMNS} rows={rows} keyOf={({ name }) => name} />;
}
