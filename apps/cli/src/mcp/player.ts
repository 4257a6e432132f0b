/** Plays a client's calls in its episode. All that counts is stored, so the client may leave and come back. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "@trainwright/api";
import {
  deriveSeed,
  hasInstances,
  InputError,
  outsideAgent,
  overlay,
  parseInput,
  progressSummary,
  RunConfig,
  type SuiteName,
} from "@trainwright/core";
import { evaluationText, isOver, recapText, resultsText, type State, standingText } from "./reports.ts";
import { outsideRun, requestPage, submitEdits, workOf, workText } from "./run-work.ts";

/** Most clients give up on a call after a minute. */
const WAIT_MS = 45_000;
const POLL_MS = { first: 50, most: 1500 };
/** The instructions and the task. */
const OPENING_EVENTS = 2;

export interface Start {
  /** A run that was launched for this client, or one of its episodes. */
  run?: string;
  episode?: string;
  suite?: SuiteName;
  task?: string;
  instance?: number;
  agent: string;
  lab: boolean;
}

export interface Answer {
  paragraphs: string[];
  isError?: boolean;
  state?: State;
}

/** Returns the last reading, whether or not it was the one hoped for. */
async function poll<T>(deadline: number, read: () => Promise<T>, isReady: (value: T) => unknown): Promise<T> {
  for (let ms = POLL_MS.first; ; ms = Math.min(POLL_MS.most, ms * 1.5)) {
    const value = await read();
    if (isReady(value) || performance.now() > deadline) return value;
    await sleep(ms, undefined, { ref: false });
  }
}

export class Player {
  private episodeId: string | undefined;
  /** How many of its events the client has been told of. */
  private told = 0;
  private instructions: string | undefined;
  private last: Promise<unknown> = Promise.resolve();

  /** `settings` are laid over those of each run that it launches. */
  constructor(
    private readonly connect: () => Promise<{ api: Api }>,
    private readonly settings: Record<string, unknown> = {},
  ) {}

  listWork(runId: string): Promise<Answer> {
    return this.inTurn(async (api, deadline) => ({ paragraphs: workText(await this.awaitWork(api, runId, deadline)) }));
  }

  startEdits(runId: string, page: number): Promise<Answer> {
    return this.inTurn(async (api) => ({ paragraphs: await requestPage(api, runId, page) }));
  }

  submitEdits(runId: string, reply: string): Promise<Answer> {
    return this.inTurn(async (api) => ({ paragraphs: await submitEdits(api, runId, reply) }));
  }

  start({ run: given, episode, suite, task, instance, agent, lab }: Start): Promise<Answer> {
    return this.inTurn(async (api, deadline) => {
      if (episode) {
        await outsideRun(api, (await api.play.state({ episodeId: episode })).runId);
        return this.open(api, episode, deadline);
      }
      if (given) {
        const work = await this.awaitWork(api, given, deadline);
        const episodeId = await api.play.next({ runId: given, task, instance });
        return episodeId ? this.open(api, episodeId, deadline) : { paragraphs: workText(work) };
      }
      if (!suite && !task) throw new InputError("Name a suite, a task, or both. list_suites shows the suites.");
      const contest = suite ? { suite } : { tasks: [task], steps: 1, groupsPerStep: 1, groupSize: 1 };
      const chosen = {
        ...contest,
        agent: { model: outsideAgent(agent) },
        episode: { brief: lab ? "lab" : "standard" },
      };
      const config = parseInput(RunConfig, overlay(this.settings, chosen), "start_episode");
      if (task && !config.tasks.includes(task))
        throw new InputError(`The suite's tasks are ${config.tasks.join(", ")}.`);
      if (
        instance !== undefined &&
        !(suite && task && hasInstances(task) && instance <= config.groupsPerStep / config.tasks.length)
      )
        throw new InputError(
          "An instance needs a suite, and a task of it that has them. They count from 1 to its repeats.",
        );
      // Clients that start together have the same key, and so join one run.
      const launchKey = `mcp${deriveSeed(JSON.stringify(config))}${(await api.runs.list())[0]?.runId ?? ""}`;
      const runId = (await api.play.findRun({ config })) ?? (await api.runs.launch({ config, launchKey })).runId;

      const read = async () => ({
        run: await api.runs.get({ runId }),
        hasBegun: (await api.runs.episodes({ runId })).length > 0,
      });
      const { run, hasBegun } = await poll(deadline, read, (now) => now.hasBegun || now.run.status !== "running");
      if (run.status === "paused")
        throw new InputError(
          `The run is paused. ${run.pauseReason ?? ""} It goes on with: trainwright resume ${runId}`,
        );
      if (!hasBegun)
        return {
          paragraphs: [
            `Getting ready. ${progressSummary(await api.runs.progress({ runId }))}`,
            "Call start_episode again.",
          ],
        };
      const episodeId = await api.play.next({ runId, task: suite && task, instance: suite && instance });
      if (!episodeId)
        return { paragraphs: ["You have played all of these episodes.", ...(await evaluationText(api, runId))] };
      return this.open(api, episodeId, deadline);
    });
  }

  call(name: string, args: unknown): Promise<Answer> {
    return this.inTurn(async (api, deadline) => {
      const before = await this.settled(api, deadline);
      if (!before.isAgentsTurn) {
        const { paragraphs } = await this.report(api, before);
        return {
          paragraphs: [`${name} was not called, as it is not your turn.`, ...paragraphs],
          isError: true,
          state: before,
        };
      }
      await api.play.takeTurn({ episodeId: before.episodeId, name, arguments: JSON.stringify(args) });
      return this.report(api, await this.settled(api, deadline));
    });
  }

  result(episodeId?: string): Promise<Answer> {
    return this.inTurn(async (api, deadline) => {
      const state = await this.settled(api, deadline, episodeId);
      const answer = await this.report(api, state);
      return answer.paragraphs.length > 0 ? answer : { state, paragraphs: ["Nothing is running. It is your turn."] };
    });
  }

  stopPilot(): Promise<Answer> {
    return this.inTurn(async (api, deadline) => {
      const isStopped = this.episodeId !== undefined && (await api.play.stopPilot({ episodeId: this.episodeId }));
      const { paragraphs, ...answer } = await this.report(api, await this.settled(api, isStopped ? deadline : 0));
      return { ...answer, paragraphs: isStopped ? paragraphs : ["No pilot is running.", ...paragraphs] };
    });
  }

  /** Clients send calls side by side, and an episode takes one at a time. */
  private inTurn(work: (api: Api, deadline: number) => Promise<Answer>): Promise<Answer> {
    const deadline = performance.now() + WAIT_MS;
    const answer = this.last.then(async () => {
      const connection = await Promise.race([this.connect(), sleep(WAIT_MS, null, { ref: false })]);
      return connection
        ? work(connection.api, deadline)
        : { paragraphs: ["Trainwright is still starting. Make the same call again."] };
    });
    this.last = answer.catch(() => {});
    return answer;
  }

  private awaitWork(api: Api, runId: string, deadline: number): ReturnType<typeof workOf> {
    return poll(
      deadline,
      () => workOf(api, runId),
      ({ run, episodes, stepToEdit }) => episodes.length > 0 || stepToEdit || run.status !== "running",
    );
  }

  private settled(api: Api, deadline: number, episodeId = this.episodeId): Promise<State> {
    if (!episodeId) throw new InputError("Call start_episode first. It also takes up an episode that you have left.");
    const isSettled = (state: State) => state.isAgentsTurn || isOver(state) || state.runStatus === "paused";
    return poll(deadline, () => api.play.state({ episodeId }), isSettled);
  }

  private async open(api: Api, episodeId: string, deadline: number): Promise<Answer> {
    const state = await this.settled(api, deadline, episodeId);
    const [instructions, brief] = state.events.map((event) => (event.kind === "message" ? event.content : ""));
    if (!brief) return { paragraphs: standingText(state, "start_episode") };
    // A client that asks for the episode in hand again has most likely lost its context.
    const isKnown = instructions === this.instructions && episodeId !== this.episodeId;
    [this.episodeId, this.told, this.instructions] = [episodeId, state.events.length, instructions];
    const paragraphs = [
      `Episode ${episodeId}. Episodes left after it: ${state.episodesLeft}. Your workspace is reached only through this server's tools, and each call of one is a turn. If a call says that it is still working, get_result waits for it. ${state.isTraining ? "Play only this one." : "You may use what you learn in later episodes. Rewards and hidden scores are told once all are scored."}`,
      isKnown ? "The instructions are those of your last episode. The workspace starts afresh." : String(instructions),
      brief,
      ...recapText(state.events.slice(OPENING_EVENTS)),
      ...standingText(state, "get_result"),
    ];
    return { paragraphs, state };
  }

  private async report(api: Api, state: State): Promise<Answer> {
    const news = state.episodeId === this.episodeId ? state.events.slice(this.told) : [];
    this.told += news.length;
    const evaluation = state.status === "scored" ? await evaluationText(api, state.runId) : [];
    const isError = news.findLast((event) => event.kind === "tool_result")?.isError;
    return { paragraphs: [...resultsText(news), ...standingText(state, "get_result"), ...evaluation], isError, state };
  }
}
