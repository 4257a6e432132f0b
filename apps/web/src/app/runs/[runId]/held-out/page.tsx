import { HeldOutPage } from "~/features/step/held-out-page.tsx";

export const metadata = { title: "Held-out groups" };

export default async function Page({ params }: { params: Promise<{ runId: string }> }) {
  return <HeldOutPage runId={(await params).runId} />;
}
