/** A run or a study, in the forms that it can be taken away in. */
import { asCellText, toToml } from "@trainwright/core";
import { type Db, findRuns, loadHistory, loadRun } from "@trainwright/db";
import { stringify } from "csv-stringify/sync";
import { toParquet } from "./parquet.ts";
import { retrospective } from "./retrospective.ts";
import { type Row, rowsOfRun, rowsOfStudy } from "./rows.ts";
import { studyRetrospective, studyToml } from "./study.ts";

export const EXPORT_FORMATS = {
  csv: "text/csv; charset=utf-8",
  jsonl: "application/jsonl; charset=utf-8",
  parquet: "application/vnd.apache.parquet",
  md: "text/markdown; charset=utf-8",
  toml: "application/toml; charset=utf-8",
} as const;
export type ExportFormat = keyof typeof EXPORT_FORMATS;

const CELLS = {
  string: asCellText,
  boolean: String,
  date: (time: Date) => time.toISOString(),
  number: (value: number) => (Number.isFinite(value) ? String(value) : ""),
  object: (list: object) => asCellText(Object.values(list).join("; ")),
};

type Pieces = Iterable<string | Buffer> | AsyncIterable<string>;

async function* withEvents(db: Db, rows: Row[]): AsyncGenerator<string> {
  for (const row of rows) {
    yield `${JSON.stringify({ ...row, events: row.episodeId && (await loadHistory(db, row.episodeId)) })}\n`;
  }
}

async function runToml(db: Db, runId: string): Promise<string> {
  const run = await loadRun(db, runId);
  const origin = run.parentId
    ? `# A config holds no weights. To start where this run did: trainwright fork ${run.parentId} --from ${run.parentStep} --config FILE\n`
    : "";
  return origin + toToml({ ...run.config, name: run.name });
}

/** The file of a run or of a study, piece by piece. Throws before the first piece if the id is neither's. */
export async function exportRun(db: Db, id: string, format: ExportFormat): Promise<Pieces> {
  const isStudy = (await db.study.count({ where: { id } })) > 0;
  if (format === "toml") return [await (isStudy ? studyToml : runToml)(db, id)];
  if (format === "md") return [await (isStudy ? studyRetrospective : retrospective)(db, id)];
  const rows = await (isStudy ? rowsOfStudy : rowsOfRun)(db, id);
  if (format === "jsonl") return withEvents(db, rows);
  if (format === "csv") return [stringify(rows, { header: true, cast: CELLS })];
  const runs = await findRuns(db, { where: { OR: [{ id }, { studyId: id }] } });
  return [toParquet(rows, { configs: Object.fromEntries(runs.map((run) => [run.id, run.config])) })];
}
