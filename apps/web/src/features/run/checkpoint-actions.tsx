import { Download, Gauge, GitFork } from "lucide-react";
import { ButtonLink, DownloadLink } from "~/ui/button.tsx";

/** What can be done with the agent as it was after a step. */
export function CheckpointActions({ runId, step }: { runId: string; step: number }) {
  const fork = `/runs/new?from=${runId}&step=${step}`;
  return (
    <>
      <ButtonLink href={fork}>
        <GitFork /> Fork
      </ButtonLink>
      <ButtonLink href={`${fork}&mode=evaluate`}>
        <Gauge /> Evaluate
      </ButtonLink>
      <DownloadLink href={`/api/download/runs/${runId}/${step}`}>
        <Download /> Download agent
      </DownloadLink>
    </>
  );
}
