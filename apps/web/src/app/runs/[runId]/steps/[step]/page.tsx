import { notFound } from "next/navigation";
import { StepPage } from "~/features/step/step-page.tsx";

export const metadata = { title: "Step" };

export default async function Page({ params }: { params: Promise<{ runId: string; step: string }> }) {
  const { runId, step } = await params;
  if (!/^\d{1,6}$/.test(step)) notFound();
  return <StepPage runId={runId} step={Number(step)} />;
}
