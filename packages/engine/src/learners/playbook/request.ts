/** All that a writer is sent. Of an episode, that is what its agent saw and wrote, and its reward. */
import {
  ENDINGS,
  formatScore,
  InputError,
  type Line,
  playbookText,
  playbookTokens,
  playsInstances,
  plural,
  REPLY_FORM,
  type Revision,
  type RunConfig,
  stageOf,
  withoutPlaybook,
} from "@trainwright/core";
import { loadTranscript, type StoredRun, type Tx, withTaskNames } from "@trainwright/db";
import { pastEpisodes, pastRevisions } from "./history.ts";
import { bytesIn, fitted, messagesIn } from "./transcripts.ts";
import { writerConfig } from "./writer.ts";

/** Transcripts are full of code and figures, whose tokens are short. */
const BYTES_PER_TOKEN = 2;
/** More would cost more at every step, and bury what differs. */
const MOST_BYTES = 140_000;
const LEAST_EPISODE_BYTES = 1500;
const HEADING_BYTES = 200;
/** Of the room: the most that the briefs may take, the refused edits and the record of earlier episodes. */
const SHARES = { briefs: 0.2, refused: 0.12, history: 0.25 };
const MOST_REFUSED = 12;
/** A line that a refused edit would have removed is still in the playbook, so its ends are enough to name it. */
const REMOVED_BYTES = 200;

function instructions(config: RunConfig): string {
  const { maxEdits, maxTokens } = config.playbook;
  const next = playsInstances(config)
    ? "It will meet the same kinds of task in other instances. Most of an instance's facts are drawn afresh, but some hold from one to the next."
    : "It will meet these tasks again, and others like them.";
  return `You keep the playbook of an agent that writes training jobs for small models. The playbook is added to the agent's brief, and is all that it remembers of earlier episodes. ${next}

Below are the agent's brief, the playbook, some pairs of episodes, and any record of earlier ones. Each pair had the same problem, and one episode earned more. Work out why, and what both of them missed. Look across problems for what recurs in the jobs that earned most. Then propose at most ${plural(maxEdits, "edit")} that would raise the agent's reward from now on.

- A line is one lesson that the agent can act on: what to check, how, and what to do about it. Give the settings and figures that worked, and name the task if it is for only one.
- Leave out what the brief says, and what the agent does anyway. A small difference in reward may be luck. If you have seen a fact only once, say that it may not last.
- Replace or delete a line that these episodes show to be wrong or of no use.
- An edit is refused if it quotes an item of a task, or takes the playbook past ${plural(maxTokens, "token")}, at four characters to a token.
- The other edits are tried together in new episodes, and stay only if the agent does no worse.

End your reply with one JSON object of this form. "episodes" names those that a lesson comes from, and "line" is a number in the playbook as it is shown below. The list may be empty.
${REPLY_FORM}`;
}

function playbookPart(lines: Line[]): string {
  const numbered = lines.map(({ text }, index) => `${index + 1}: ${text}`);
  return [`# The playbook, of ${plural(playbookTokens(playbookText(lines)), "token")}`, ...numbered].join("\n");
}

function refusedEdits(revisions: Revision[]): string[] {
  const all = revisions.flatMap((revision, index) => {
    const { edits = [], check } = revision;
    const byCheck =
      stageOf(revision) === "refused" &&
      `With this step's edits, the reward fell from ${formatScore(check?.before)} to ${formatScore(check?.after)}, on ${plural(Number(check?.pairs), "problem")}.`;
    return edits.flatMap(({ before, after, refusal }) => {
      const change = [before && `removed: ${fitted([before], REMOVED_BYTES)}`, after && `added: ${after}`]
        .filter(Boolean)
        .join("\n  ");
      return refusal || byCheck ? `Step ${index + 1}. ${refusal ?? byCheck}\n  ${change}` : [];
    });
  });
  return all.slice(-MOST_REFUSED);
}

/** The best and the worst episode of each untied group, widest gap first. */
async function contrastsOf(db: Tx, runId: string, step: number) {
  const groups = await db.group.findMany({
    where: { runId, step, hasSignal: true },
    orderBy: { number: "asc" },
    include: {
      episodes: {
        where: { status: "scored" },
        orderBy: [{ reward: "desc" }, { number: "asc" }],
        select: { id: true, reward: true },
      },
    },
  });
  const contrasts = (await withTaskNames(db, groups)).map(({ task, episodes }) => ({
    task,
    ends: episodes.filter((_, index) => index === 0 || index === episodes.length - 1),
    gap: Number(episodes[0]?.reward) - Number(episodes.at(-1)?.reward),
  }));
  return contrasts.sort((a, b) => b.gap - a.gap);
}

async function historyOf(db: Tx, run: StoredRun): Promise<string[]> {
  const past = await pastEpisodes(db, run);
  const problems = [...new Set(past.map(({ groupId }) => groupId))];
  return past
    .toSorted((a, b) => a.task.localeCompare(b.task))
    .map(({ task, groupId, reward, changes }) =>
      [`[${task}, problem ${problems.indexOf(groupId) + 1}. Reward: ${formatScore(reward)}]`, ...changes].join("\n"),
    );
}

export async function draftRequest(db: Tx, run: StoredRun, lines: Line[]) {
  const { id, config, stepsDone } = run;
  const { maxContextTokens, maxTurnTokens } = writerConfig(config).episode;
  const room = Math.min(MOST_BYTES, (maxContextTokens - maxTurnTokens) * BYTES_PER_TOKEN);
  const [refused, history] = [refusedEdits(await pastRevisions(db, run)), await historyOf(db, run)];
  const [opening, ...closing] = [
    instructions(config),
    ...(history.length > 0
      ? [
          `# Earlier episodes, each with what its job changed in its starting files\n${fitted(history, SHARES.history * room)}`,
        ]
      : []),
    playbookPart(lines),
    ...(refused.length > 0 ? [`# Edits that were refused\n${fitted(refused, SHARES.refused * room)}`] : []),
  ];
  const forEpisodes = (1 - SHARES.briefs) * room - bytesIn([opening, ...closing].join()) - 2 * HEADING_BYTES;
  const fitting = Math.floor(forEpisodes / (2 * LEAST_EPISODE_BYTES));
  if (fitting < 1)
    throw new InputError(
      "The writer's context has no room for two episodes. Fork with a larger episode.maxContextTokens, or name a playbook.writer.",
    );

  const all = await contrastsOf(db, id, stepsDone + 1);
  const shown = all.slice(0, fitting).flatMap(({ task, ends }) => ends.map((episode) => ({ task, ...episode })));
  const [briefs, episodes] = [new Set<string>(), [] as string[]];
  for (const [index, { id: episodeId, task, reward }] of shown.entries()) {
    const events = withoutPlaybook(await loadTranscript(db, episodeId));
    for (const event of events.slice(0, 2)) if (event.kind === "message") briefs.add(event.content);
    const ending = events.flatMap((event) => (event.kind === "ended" ? ENDINGS[event.ending] : []));
    const side = index % 2 === 0 ? "better" : "worse";
    const heading = `# Episode ${index + 1}, the ${side} of pair ${(index >> 1) + 1}, on ${task}. ${ending}. Reward: ${formatScore(reward, 3)}`;
    episodes.push(
      `${heading}\n${fitted(messagesIn(events.slice(2)), Math.floor(forEpisodes / shown.length) - HEADING_BYTES)}`,
    );
  }
  const leftOut =
    all.length > fitting ? [`${plural(all.length - fitting, "pair")} with a smaller gap did not fit.`] : [];
  const brief = `# The agent's instructions, and its tasks\n${fitted([...briefs], SHARES.briefs * room)}`;
  return {
    request: [opening, brief, ...episodes, ...leftOut, ...closing].join("\n\n"),
    episodeIds: shown.map((episode) => episode.id),
  };
}
