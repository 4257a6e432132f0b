import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Pause, Play, X } from "lucide-react";
import { type Run, useTRPCClient } from "~/data/trpc.tsx";
import { Button } from "~/ui/button.tsx";
import { Confirm } from "~/ui/confirm.tsx";
import { Notice } from "~/ui/notice.tsx";
import { CheckpointActions } from "./checkpoint-actions.tsx";

export function RunControls({ run: { runId, status, lastCheckpoint, config } }: { run: Run }) {
  const [client, queries] = [useTRPCClient(), useQueryClient()];
  const { mutate, isPending, error } = useMutation({
    mutationFn: (action: "pause" | "resume" | "cancel") => client.runs[action].mutate({ runId }),
    onSettled: () => queries.invalidateQueries(),
  });
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {status === "running" && (
        <Button disabled={isPending} onClick={() => mutate("pause")}>
          <Pause /> Pause
        </Button>
      )}
      {status === "paused" && (
        <Button variant="primary" disabled={isPending} onClick={() => mutate("resume")}>
          <Play /> Resume
        </Button>
      )}
      {lastCheckpoint !== null && config.mode === "train" && <CheckpointActions runId={runId} step={lastCheckpoint} />}
      {(status === "running" || status === "paused") && (
        <Confirm
          title="Cancel this run?"
          description="Its episodes and jobs stop now, and it cannot be resumed. Its results and checkpoints stay, so you can still fork it."
          action="Cancel run"
          onConfirm={() => mutate("cancel")}
        >
          <Button variant="danger" disabled={isPending}>
            <X /> Cancel
          </Button>
        </Confirm>
      )}
    </>
  );
}
