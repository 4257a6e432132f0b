/**
 * node apps/cli/bin/script.mjs e2e/bench/raw-history.ts RUN
 * Prints the settings that give an agent a run's raw results in place of its playbook, in as many tokens.
 * That is the baseline which a playbook has to beat, as it needs no writer and no check.
 */
import { formatScore, playbookText, toToml } from "@trainwright/core";
import { filesOf, loadPlaybook, loadRun, loadTranscript, type Tx, withTaskNames } from "@trainwright/db";
import { withServices } from "../../apps/cli/src/with-api.ts";

/** The lines of the submitted job that its starting job lacked. */
async function changesOf(db: Tx, episodeId: string, jobId: string): Promise<string[]> {
  const openings = (await loadTranscript(db, episodeId)).filter((event) => event.kind === "message");
  const start = openings.find(({ files }) => files)?.files ?? {};
  const files = Object.entries(await filesOf(db, jobId)).sort(([, a], [, b]) => a.length - b.length);
  return files.flatMap(([name, text]) => {
    const had = new Set(start[name]?.split("\n"));
    const fresh = text.split("\n").filter((line) => line.trim() && !had.has(line));
    return fresh.length > 0 ? [`In ${name}:`, ...fresh] : [];
  });
}

/** Each task has an equal share of the bytes, which it fills from its best episode down. */
async function rawHistory(db: Tx, runId: string, bytes: number): Promise<string> {
  const episodes = await db.episode.findMany({
    where: { runId, status: "scored", jobId: { not: null }, group: { isHeldOut: false } },
    orderBy: [{ reward: "desc" }, { id: "asc" }],
    include: { group: { select: { taskId: true } } },
  });
  const byTask = new Map<string, string[]>();
  for (const { id, jobId, reward, task } of await withTaskNames(
    db,
    episodes.map((episode) => ({ ...episode, ...episode.group })),
  )) {
    const heading = `### An episode on ${task} earned ${formatScore(reward)}, with these changes to its starting job`;
    byTask.set(task, [...(byTask.get(task) ?? []), heading, ...(await changesOf(db, id, String(jobId)))]);
  }
  const share = Math.floor(bytes / byTask.size) - 1;
  return [...byTask.values()].map((lines) => Buffer.from(lines.join("\n")).subarray(0, share).toString()).join("\n");
}

await withServices(["data"], async ({ db }) => {
  const { id, stepsDone, config } = await loadRun(db, String(process.argv[2]));
  const bytes = Buffer.byteLength(playbookText(await loadPlaybook(db, id, stepsDone)));
  console.log(toToml({ playbook: { maxTokens: config.playbook.maxTokens, start: await rawHistory(db, id, bytes) } }));
});
