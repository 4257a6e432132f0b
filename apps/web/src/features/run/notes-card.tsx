import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useDebouncedCallback } from "use-debounce";
import { type Run, useTRPC } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Notice } from "~/ui/notice.tsx";

const SAVE_AFTER_MS = 600;

export function NotesCard({ run: { runId, notes } }: { run: Run }) {
  const queries = useQueryClient();
  const [typed, setTyped] = useState<string>();
  // One scope, so that saves reach the server in the order in which they were typed.
  const edit = useMutation(
    useTRPC().runs.edit.mutationOptions({ scope: { id: runId }, onSuccess: () => queries.invalidateQueries() }),
  );
  const save = useDebouncedCallback((text: string) => edit.mutate({ runId, notes: text }), SAVE_AFTER_MS);
  const state =
    typed === undefined
      ? "They open the retrospective"
      : typed === notes
        ? "Saved"
        : edit.error
          ? "Not saved"
          : "Saving…";
  return (
    <Card title="Notes" aside={<span role="status">{state}</span>}>
      <textarea
        aria-label="Notes"
        rows={5}
        placeholder="What this run is for, and what you saw. Markdown."
        value={typed ?? notes}
        onChange={({ target }) => {
          setTyped(target.value);
          save(target.value);
        }}
        onBlur={() => save.flush()}
        className="rounded-md border bg-page px-2 py-1 placeholder:text-muted"
      />
      {edit.error && <Notice tone="bad">{edit.error.message}</Notice>}
    </Card>
  );
}
