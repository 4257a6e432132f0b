import { mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { AGREEMENT_ITEMS, type DownloadFormat } from "@trainwright/core";
import { convertModel } from "@trainwright/exports/convert";
import { untilInterrupted } from "../interrupt.ts";
import { findModel } from "../model-files.ts";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printProgress, printResult } from "../output.ts";
import { withApi } from "../with-api.ts";
import { manifestLast, removeModel, requireEmpty, writeFiles, writeModel } from "../write-files.ts";

interface DownloadOptions extends OutputOptions {
  out: string;
  force?: boolean;
  step?: number;
  format: DownloadFormat | "playbook";
}

function downloadPlaybook(runId: string, out: string, options: DownloadOptions): Promise<void> {
  return withApi(["data"], async ({ api }) => {
    const step = options.step ?? (await api.runs.get({ runId })).lastCheckpoint ?? 0;
    const { files } = await api.playbooks.skill({ runId, step, name: basename(out) });
    const text = `The skill is in ${out}, and its README.md gives its gain.`;
    printResult(options, { out, files: writeFiles(out, files, options.force) }, text);
  });
}

export async function download(id: string, options: DownloadOptions): Promise<void> {
  const [out, { format, force }] = [resolve(options.out), options];
  if (format === "playbook") return downloadPlaybook(id, out, options);
  const { files, items } = await withApi(["data"], async (connection) => {
    const { files, jobId } = await findModel(connection, id, options.step);
    const stored =
      format === "gguf" && jobId ? await connection.api.jobs.items({ jobId, limit: AGREEMENT_ITEMS }) : null;
    return { files, items: stored?.items ?? [] };
  });
  const text = `The model is in ${out}, and its README.md shows how to call it.`;
  if (format === "adapter") {
    return printResult(options, { out, files: writeModel(out, files, force) }, text);
  }

  requireEmpty(out, force);
  // On the same disk as its result, as the temporary folder may be far smaller.
  const scratch = mkdtempSync(join(out, ".converting-"));
  const [from, to] = [join(scratch, "from"), join(scratch, "to")];
  await untilInterrupted(async (signal) => {
    try {
      writeFiles(from, files);
      const { agreement } = await convertModel({ from, to, format, items, say: printProgress, signal });
      const names = readdirSync(to).sort(manifestLast);
      removeModel(out);
      for (const name of names) renameSync(join(to, name), join(out, name));
      printResult(
        options,
        { out, files: names.map((name) => join(out, name)), ...(format === "gguf" && { agreement }) },
        text,
      );
    } catch (error) {
      if (!signal.aborted) throw error;
      process.exitCode = INTERRUPTED_EXIT_CODE;
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  });
}
