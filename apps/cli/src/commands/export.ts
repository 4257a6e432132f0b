import { createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { InputError } from "@trainwright/core";
import { type ExportFormat, exportRun } from "@trainwright/exports";
import { remote } from "../remote.ts";
import { withServices } from "../with-api.ts";

type Pieces = Iterable<unknown> | AsyncIterable<unknown>;

async function print(pieces: Pieces): Promise<void> {
  await pipeline(pieces, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // The reader has had enough, as `head` does.
    if (error.code !== "EPIPE") throw error;
  });
}

/** Half an export would pass for a shorter run, so the file gets its name only once it is whole. */
async function save(pieces: Pieces, file: string): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(pieces, createWriteStream(partial));
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function write(
  runId: string,
  options: { format: ExportFormat; out?: string; force?: boolean },
): Promise<void> {
  const { format, out, force } = options;
  if (format === "parquet" && !out && process.stdout.isTTY)
    throw new InputError("Parquet is not text. Name a file with --out.");
  if (out && existsSync(out) && !force) throw new InputError(`${out} exists. Add --force to replace it.`);
  const send = (pieces: Pieces) => (out ? save(pieces, out) : print(pieces));
  const server = remote();
  if (server) return send((await server.fetch(`/api/export/${encodeURIComponent(runId)}/${format}`)).body ?? []);
  await withServices(["data"], async ({ db }) => send(await exportRun(db, runId, format)));
}
