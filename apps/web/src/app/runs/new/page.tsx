import { ForkPage, LaunchPage } from "~/features/launch/launch-page.tsx";

export const metadata = { title: "New run" };

export default async function Page({ searchParams }: { searchParams: Promise<{ from?: string; step?: string }> }) {
  const { from, step } = await searchParams;
  return from ? <ForkPage runId={from} step={step ? Number(step) : undefined} /> : <LaunchPage />;
}
