/** The table that CSV, JSONL and Parquet all hold. Columns are only ever added at its end. */
import { armName } from "@trainwright/core";
import {
  type Db,
  factsOfEpisodes,
  factsOfSteps,
  loadRun,
  loadStudy,
  resultsOfRuns,
  type StoredRun,
  viewEpisodes,
  viewJob,
} from "@trainwright/db";
import { loadFamilies } from "@trainwright/tasks";

export type Row = Record<string, unknown> & { episodeId?: string };

async function episodeRows(db: Db, run: StoredRun, ofRun: object): Promise<Row[]> {
  // An episode that starts meanwhile must have its facts, so they are read second.
  const episodes = await viewEpisodes(db, run.id);
  const [factsOf, { familyOf }] = [await factsOfEpisodes(db, run), await loadFamilies(db)];
  return episodes.map(({ verbosity, writtenTokens, ...episode }) => ({
    ...{ ...episode, ...ofRun, verbosity, writtenTokens },
    family: familyOf(episode.task),
    ...factsOf(episode),
  }));
}

/** A row is an episode. A search that had none gives its result and baselines, and an imitation its steps. */
export async function rowsOfRun(db: Db, runId: string): Promise<Row[]> {
  const [run, result] = [await loadRun(db, runId), (await resultsOfRuns(db, [runId])).get(runId)];
  const ofResult = result && { resultJobId: result.jobId, resultMethod: result.method, resultScore: result.score };
  const ofRun = { runName: run.name, ...ofResult };
  const episodes = await episodeRows(db, run, ofRun);
  if (episodes.length > 0) return episodes;
  if (result) return (await viewJob(db, result.jobId)).evals.map((each) => ({ ...each, ...ofRun }));
  const factsOf = await factsOfSteps(db, runId);
  return Array.from({ length: run.stepsDone }, (_, index) => ({
    step: index + 1,
    runId,
    ...ofRun,
    ...factsOf(index + 1),
  }));
}

export async function rowsOfStudy(db: Db, studyId: string): Promise<Row[]> {
  const { arms, runs } = await loadStudy(db, studyId);
  const rows: Row[][] = [];
  for (const run of runs) {
    const place = { arm: armName(arms[Number(run.arm)] ?? {}), seed: run.config.seed };
    rows.push((await episodeRows(db, run, { runName: run.name })).map((row) => ({ ...place, ...row })));
  }
  return rows.flat();
}
