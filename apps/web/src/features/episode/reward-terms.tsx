import { formatScore, type RewardSettings } from "@trainwright/core";
import { type Column, Table } from "~/ui/table.tsx";

type Scores = Record<"reward" | "validation" | "quality" | "speed" | "penalty", number | null>;

interface Term {
  name: string;
  value: number | null;
  weight: number | null;
}

const precise = (score: number | null) => formatScore(score, 3);

const COLUMNS: Column<Term>[] = [
  { header: "Term", cell: ({ name, weight }) => (weight === null ? <strong>{name}</strong> : name) },
  { header: "Value", isNumeric: true, cell: ({ value, weight }) => weight !== null && precise(value) },
  { header: "Weight", isNumeric: true, cell: ({ weight }) => weight !== null && `× ${weight}` },
  {
    header: "Adds",
    isNumeric: true,
    cell: ({ value, weight }) =>
      weight === null ? <strong>{precise(value)}</strong> : precise(value === null ? null : value * weight),
  },
];

/** How the weighted components add up to the reward, of one episode or of a mean. */
export function RewardTerms({ scores, settings }: { scores: Scores; settings: RewardSettings }) {
  const terms: Term[] = [
    { name: "Validation", value: scores.validation, weight: settings.validationWeight },
    { name: "Quality", value: scores.quality, weight: settings.qualityWeight },
    { name: "Speed", value: scores.speed, weight: settings.speedWeight },
    ...(scores.penalty ? [{ name: "No-attempt penalty", value: scores.penalty, weight: 1 }] : []),
    { name: "Reward", value: scores.reward, weight: null },
  ];
  return <Table columns={COLUMNS} rows={terms} keyOf={({ name }) => name} />;
}
