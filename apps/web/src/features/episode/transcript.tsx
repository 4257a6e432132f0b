import {
  type AssistantEvent,
  type AssistantMessage,
  ENDINGS,
  type EpisodeEvent,
  type FunctionCall,
  type ToolResultEvent,
} from "@trainwright/core";
import clsx from "clsx";
import type { ReactElement, ReactNode } from "react";
import { z } from "zod";
import { Badge } from "~/ui/badge.tsx";
import { Code, Prose } from "~/ui/text.tsx";

export function Transcript({ events, draft }: { events: EpisodeEvent[]; draft: AssistantMessage | null }) {
  // In the place that its event will take, so that a fold opened while it streams stays open.
  const shown: EpisodeEvent[] = draft ? [...events, { kind: "assistant", message: draft, cutOff: false }] : events;
  return (
    <ol className="flex flex-col gap-3">
      {[...shown.entries()].map(([seq, event]) => (
        <li key={seq} aria-busy={seq === events.length} className="grid gap-x-3 sm:grid-cols-[4.5rem_minmax(0,1fr)]">
          <EventView event={event} />
        </li>
      ))}
    </ol>
  );
}

function EventView({ event }: { event: EpisodeEvent }): ReactElement {
  switch (event.kind) {
    case "message":
      return event.role === "system" ? (
        <Entry speaker="System">
          <Fold summary="Instructions" text={event.content} />
        </Entry>
      ) : (
        <Entry speaker="User">
          <Prose text={event.content} />
        </Entry>
      );
    case "assistant":
      return <AgentTurn event={event} />;
    case "tool_result":
      return <ToolResult event={event} />;
    case "ended":
      return (
        <Entry speaker="End">
          <p className="font-medium">{ENDINGS[event.ending]}</p>
        </Entry>
      );
  }
}

function Entry({ speaker, children }: { speaker: string; children: ReactNode }) {
  return (
    <>
      <div className={clsx("font-medium text-xs leading-5", speaker === "Agent" ? "text-accent" : "text-muted")}>
        {speaker}
      </div>
      <div className="flex min-w-0 flex-col gap-1.5">{children}</div>
    </>
  );
}

function Fold({ summary, text }: { summary: string; text: string }) {
  return (
    <details>
      <summary className="cursor-pointer text-muted">{summary}</summary>
      <Prose text={text} />
    </details>
  );
}

function AgentTurn({ event: { message, cutOff } }: { event: AssistantEvent }) {
  return (
    <Entry speaker="Agent">
      {message.reasoning_content && <Fold summary="Reasoning" text={message.reasoning_content} />}
      {message.content && <Prose text={message.content} />}
      {message.tool_calls?.map((call) => (
        <Call key={call.id} call={call.function} />
      ))}
      {!message.content && !message.tool_calls && !message.reasoning_content && (
        <p className="text-muted">An empty turn.</p>
      )}
      {cutOff && <p className="text-warn">Cut off at the token limit.</p>}
    </Entry>
  );
}

const FileArguments = z.strictObject({
  path: z.string().max(200).optional(),
  content: z.string().optional(),
  old_text: z.string().optional(),
  new_text: z.string().optional(),
});

function readArguments(raw: string): z.infer<typeof FileArguments> | null {
  try {
    return FileArguments.parse(JSON.parse(raw));
  } catch {
    return null;
  }
}

/** A malformed call is shown exactly as it was written. */
function Call({ call }: { call: FunctionCall }) {
  const args = readArguments(call.arguments);
  return (
    <>
      <p className="wrap-anywhere font-mono text-xs leading-5">
        <span className="font-semibold">{call.name || "(no name)"}</span> {args?.path}
      </p>
      {!args && <Code text={call.arguments} />}
      {args?.content !== undefined && <Code text={args.content} path={args.path} />}
      {args?.old_text !== undefined && <Code text={args.old_text.replace(/^(?=.)/gm, "- ")} path={args.path} />}
      {args?.new_text !== undefined && <Code text={args.new_text.replace(/^(?=.)/gm, "+ ")} path={args.path} />}
    </>
  );
}

function ToolResult({ event: { content, isError, attempt } }: { event: ToolResultEvent }) {
  return (
    <Entry speaker={attempt ? "Probe" : "Result"}>
      {attempt && (
        <div>
          <Badge tone={isError ? "bad" : "good"}>{isError ? "refused" : "valid"}</Badge>
        </div>
      )}
      <div className={clsx("font-mono text-xs leading-5", isError ? "text-bad" : "text-muted")}>
        <Prose text={content} />
      </div>
    </Entry>
  );
}
