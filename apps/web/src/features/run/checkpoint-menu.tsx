import { Download, Gauge, GitFork } from "lucide-react";
import Link from "next/link";
import { Menu, MenuItem } from "~/ui/menu.tsx";

/** What can be done with the agent as it was after a step. */
export function CheckpointMenu({ runId, step }: { runId: string; step: number }) {
  const fork = `/runs/new?from=${runId}&step=${step}`;
  return (
    <Menu label={`Checkpoint ${step}`}>
      <MenuItem>
        <Link href={fork}>
          <GitFork /> Fork
        </Link>
      </MenuItem>
      <MenuItem>
        <Link href={`${fork}&mode=evaluate`}>
          <Gauge /> Evaluate
        </Link>
      </MenuItem>
      <MenuItem>
        <a download href={`/api/download/runs/${runId}/${step}`}>
          <Download /> Download agent
        </a>
      </MenuItem>
    </Menu>
  );
}
