import { EpisodePage } from "~/features/episode/episode-page.tsx";

export const metadata = { title: "Episode" };

export default async function Page({ params }: { params: Promise<{ episodeId: string }> }) {
  const { episodeId } = await params;
  return <EpisodePage key={episodeId} episodeId={episodeId} />;
}
