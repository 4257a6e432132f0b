"use client";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import type { AppRouter } from "@trainwright/api";
import {
  createTRPCClient,
  httpLink,
  httpSubscriptionLink,
  isTRPCClientError,
  splitLink,
  type TRPCLink,
} from "@trpc/client";
import type { inferRouterOutputs } from "@trpc/server";
import { observable } from "@trpc/server/observable";
import { createTRPCContext } from "@trpc/tanstack-react-query";
import { type ReactNode, useState } from "react";

const url = "/api/trpc";
const { TRPCProvider, useTRPC, useTRPCClient } = createTRPCContext<AppRouter>();

export { useTRPC, useTRPCClient };

type Outputs = inferRouterOutputs<AppRouter>;
export type RunSummary = Outputs["runs"]["list"][number];
export type Run = Outputs["runs"]["get"];
export type Playbooks = Outputs["playbooks"]["get"];
export type Study = Outputs["studies"]["get"];
export type Arm = Study["arms"][number];
export type StudySummary = Outputs["studies"]["list"][number];
export type Curves = Outputs["runs"]["curves"];
export type StepPoint = Curves["steps"][number];
export type SideView = Outputs["compare"]["side"];
export type WhatIfView = Outputs["compare"]["whatIf"];
export type FoundEpisode = Outputs["episodes"]["find"]["episodes"][number];
export type Failure = Outputs["episodes"]["failures"][number];
export type Group = Outputs["runs"]["openGroups"][number];
export type Episode = Outputs["episodes"]["get"];
export type Job = Outputs["jobs"]["get"];
export type EvalItems = Outputs["jobs"]["items"];
export type TaskModel = Outputs["tasks"]["models"][number];
export type NamedModel = Outputs["models"]["list"][number];
export type Imitation = Outputs["imitation"]["get"];
export type RunJob = Outputs["runs"]["jobs"][number];
export type TaskSummary = Outputs["tasks"]["list"][number];
export type TaskDetail = Outputs["tasks"]["get"];
export type TaskPreview = Outputs["tasks"]["preview"];
export type Compute = Outputs["compute"]["get"];
export type Costs = Outputs["runs"]["costs"];
export type Board = Outputs["leaderboards"][number];
export type Pairs = Outputs["compare"]["instances"];
export type Diagnosis = NonNullable<Outputs["compute"]["diagnosis"]>;
export type Token = Outputs["tokens"]["list"][number];

/** The guard refuses in plain text, before tRPC has seen the request. */
class Refused extends Error {}

/** A session that has ended leads to the login, and from there back to this very link. */
async function fetchOrLogIn(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init);
  if (response.status === 401) {
    location.replace(`/login?${new URLSearchParams({ next: location.pathname + location.search })}${location.hash}`);
    return new Promise(() => {});
  }
  if (response.ok || response.headers.get("content-type")?.includes("json")) return response;
  throw response.status < 500
    ? new Refused(await response.text())
    : new Error(`The server answered ${response.status}.`);
}

/** Messages are shared with the command line, whose flags and commands are no help on a page. */
export const forPage = (message: string): string =>
  message.replace(/ \(--[\w-]+\)| From the command line, add --[\w -]+\.| See them with: trainwright task list/g, "");

export const isGone = (error: unknown): boolean =>
  isTRPCClientError<AppRouter>(error) && error.data?.code === "NOT_FOUND";

export const isConflict = (error: unknown): boolean =>
  isTRPCClientError<AppRouter>(error) && error.data?.code === "CONFLICT";

const wordedForPage: TRPCLink<AppRouter> =
  () =>
  ({ op, next }) =>
    observable((observer) =>
      next(op).subscribe({
        ...observer,
        error: (error) => observer.error(Object.assign(error, { message: forPage(error.message) })),
      }),
    );

function retry(failures: number, error: Error): boolean {
  const isRefusal =
    isTRPCClientError<AppRouter>(error) && (error.cause instanceof Refused || (error.data?.httpStatus ?? 500) < 500);
  return !isRefusal && failures < 2;
}

export function DataProvider({ children }: { children: ReactNode }) {
  // The server is usually on this machine, so it can be reached even when the browser is offline.
  const networkMode = "always";
  const [queries] = useState(
    () => new QueryClient({ defaultOptions: { queries: { retry, networkMode }, mutations: { networkMode } } }),
  );
  const [client] = useState(() =>
    createTRPCClient<AppRouter>({
      links: [
        wordedForPage,
        splitLink({
          condition: ({ type }) => type === "subscription",
          true: httpSubscriptionLink({ url }),
          // Not batched, so that a small query never waits for a large one.
          false: httpLink({ url, fetch: fetchOrLogIn }),
        }),
      ],
    }),
  );
  return (
    <QueryClientProvider client={queries}>
      <TRPCProvider trpcClient={client} queryClient={queries}>
        {children}
      </TRPCProvider>
    </QueryClientProvider>
  );
}
