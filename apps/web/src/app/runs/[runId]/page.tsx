import { RunPage } from "~/features/run/run-page.tsx";

export const metadata = { title: "Run" };

export default async function Page({ params }: { params: Promise<{ runId: string }> }) {
  return <RunPage runId={(await params).runId} />;
}
