import type { ReactNode } from "react";
import { Card } from "../card.tsx";
import { StepChart, type StepChartProps } from "./step-chart.tsx";

interface ChartCardProps<Point> extends Omit<StepChartProps<Point>, "label"> {
  title: string;
  aside?: ReactNode;
}

export function ChartCard<Point extends { x: number }>({ title, aside, ...chart }: ChartCardProps<Point>) {
  return (
    <Card title={title} aside={aside}>
      <StepChart label={`${title}, by step`} {...chart} />
    </Card>
  );
}
