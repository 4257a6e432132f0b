import { ForkPage, LaunchPage } from "~/features/launch/launch-page.tsx";

export const metadata = { title: "New run" };

export default async function Page({ searchParams }: { searchParams: Promise<Record<string, string | undefined>> }) {
  const { from, step, mode: asked } = await searchParams;
  const mode = asked === "evaluate" ? asked : undefined;
  return from ? (
    <ForkPage runId={from} step={step ? Number(step) : undefined} mode={mode} />
  ) : (
    <LaunchPage mode={mode} />
  );
}
