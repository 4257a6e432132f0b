/** What an MCP client reads. A tool's result is passed on as any other agent gets it. */
import type { Api } from "@trainwright/api";
import { ENDINGS, type EpisodeEvent, formatScore, placeInTask, plural, progressSummary } from "@trainwright/core";

export type State = Awaited<ReturnType<Api["play"]["state"]>>;

export const isOver = ({ status }: State): boolean => ["scored", "errored", "cancelled"].includes(status);

export function resultsText(events: EpisodeEvent[]): string[] {
  return events.flatMap((event) => {
    if (event.kind === "ended") return `The episode has ended. ${ENDINGS[event.ending]}.`;
    return event.kind === "tool_result" ? event.content : [];
  });
}

/** For a client that comes back, and may remember nothing. */
export function recapText(events: EpisodeEvent[]): string[] {
  const calls = events.flatMap((event) => {
    const names =
      event.kind === "assistant" ? event.message.tool_calls?.map((call) => `> ${call.function.name}`) : undefined;
    return names ?? resultsText([event]);
  });
  return calls.length > 0 ? ["## You have begun this episode before. Your files are as you left them.", ...calls] : [];
}

/** Empty when it is simply the agent's turn. `again` is the tool that waits some more. */
export function standingText(state: State, again: string): string[] {
  const { status, reward, job, error, episodesLeft, runId, runStatus, pauseReason, progress } = state;
  const next = state.isTraining
    ? "list_work says what the run needs next."
    : episodesLeft > 0
      ? `Episodes left: ${episodesLeft}. Call start_episode for the next.`
      : "That was the last episode.";
  if (state.isAgentsTurn) return [];
  if (status === "cancelled") return ["Its run was cancelled."];
  if (status === "errored")
    return [`You are not to blame, so this episode does not count. ${error}`, "Call start_episode to play it again."];
  if (status === "scored" && !state.hasEnded)
    return [
      `${job?.status === "crashed" ? "The job crashed." : "It is scored."}${state.isTraining ? "" : " You will be told the rewards once every episode is."}`,
      next,
    ];
  if (status === "scored") {
    const scores =
      job?.post == null
        ? ""
        : ` The hidden score ${state.instance ? "is" : `went from ${formatScore(job.bestPre)} to`} ${formatScore(job.post)}.`;
    return [`Reward: ${formatScore(reward, 3)}.${job?.status === "crashed" ? " The job crashed." : scores}`, next];
  }
  if (runStatus === "paused")
    return [`The run is paused. ${pauseReason ?? ""} It goes on with: trainwright resume ${runId}`];
  const ahead =
    status === "waiting" && episodesLeft > 0 && !state.isTraining ? ", or start_episode to go on without waiting" : "";
  return [
    `Still working. On the nodes now: ${progressSummary(progress.slice(0, 1)) || "nothing yet"}`,
    `Call ${again} to wait for it${ahead}.`,
  ];
}

/** Empty until every episode is scored. */
export async function evaluationText(api: Api, runId: string): Promise<string[]> {
  const board = (await api.leaderboards()).find(({ entries }) => entries.some((entry) => entry.runId === runId));
  const entry = board?.entries.find((each) => each.runId === runId);
  if (!board || !entry || entry.missingEpisodes > 0) return [];
  const others = board.baselines.map(
    ({ agent, reward }) => `${agent} earns ${formatScore(reward)} over all the tasks.`,
  );
  if (board.suite && others.length < 2) others.push("The reference job is still being measured.");
  const episodes = (await api.runs.episodes({ runId })).filter(({ status }) => status === "scored");
  return [
    episodes
      .map(
        ({ task, instance, episode, reward, post }) =>
          `${task}, ${placeInTask({ instance, episode })}: reward ${formatScore(reward)}, hidden score ${formatScore(post)}`,
      )
      .join("\n"),
    [`Your mean reward is ${formatScore(entry.reward)}, over ${plural(entry.episodes, "episode")}.`, ...others].join(
      " ",
    ),
  ];
}
