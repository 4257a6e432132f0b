/** For a client that plays a run which someone has launched for it, and may write that run's playbook. */
import type { Api } from "@trainwright/api";
import { agentOf, describeGains, InputError, learnsPlaybook, plural, writerOf } from "@trainwright/core";

/** Clients cut a longer result short. */
const PAGE_CHARS = 24_000;

export async function outsideRun(api: Api, runId: string) {
  const run = await api.runs.get({ runId });
  if (!agentOf(run.config.agent.model).isOutside)
    throw new InputError(`Run ${runId} is not for an MCP client to play.`);
  return run;
}

/** What waits for the client: episodes, and the step whose edits it should write. */
export async function workOf(api: Api, runId: string) {
  const run = await outsideRun(api, runId);
  const playbooks = learnsPlaybook(run.config) ? await api.playbooks.get({ runId }) : undefined;
  const isOpen = run.status === "running" || run.status === "paused";
  const asking = isOpen && !writerOf(run.config) && playbooks?.revisions.find(({ stage }) => stage === "writing");
  const episodes = (await api.runs.episodes({ runId })).filter(
    ({ status }) => status === "queued" || status === "playing",
  );
  return { run, episodes, stepToEdit: asking ? asking.step : null };
}

export function workText({ run, episodes, stepToEdit }: Awaited<ReturnType<typeof workOf>>): string[] {
  const { runId, status, stepsDone, config, pauseReason, gains } = run;
  const head = `The run is ${status}, after ${stepsDone} of ${plural(config.steps, "step")}.`;
  if (status === "paused") return [`${head} ${pauseReason ?? ""} It goes on with: trainwright resume ${runId}`];
  if (status !== "running") return [head, ...(gains ? describeGains(gains) : [])];
  const work = [
    episodes.length > 0 &&
      `These episodes wait. Give each to a fresh context, such as a subagent, which calls start_episode with its id as episode. What a context remembers would pass for the playbook's doing. They may be played side by side.\n${episodes.map(({ episodeId, task }) => `${episodeId} (${task})`).join("\n")}`,
    stepToEdit !== null && `Step ${stepToEdit} waits for edits to the playbook. Have a fresh context call start_edits.`,
  ].filter((text) => text !== false);
  return [head, ...(work.length > 0 ? work : ["Nothing waits for you yet."]), "Then call list_work again."];
}

async function stepToEdit(api: Api, runId: string): Promise<number> {
  const { stepToEdit: step } = await workOf(api, runId);
  if (step === null) throw new InputError("No step waits for edits. list_work says what does.");
  return step;
}

export async function requestPage(api: Api, runId: string, page: number): Promise<string[]> {
  const request = [...(await api.playbooks.request({ runId, step: await stepToEdit(api, runId) }))];
  const pages = Math.ceil(request.length / PAGE_CHARS);
  if (page > pages) throw new InputError(`The request has ${plural(pages, "page")}.`);
  const next = page < pages ? `Read on with page = ${page + 1}.` : "Give your reply to submit_edits.";
  return [
    request.slice((page - 1) * PAGE_CHARS, page * PAGE_CHARS).join(""),
    `That was page ${page} of ${pages}. ${next}`,
  ];
}

export async function submitEdits(api: Api, runId: string, reply: string): Promise<string[]> {
  await api.playbooks.reply({ runId, step: await stepToEdit(api, runId), reply });
  return ["The edits are in. Those that keep the rules will be checked in new episodes."];
}
