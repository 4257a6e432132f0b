import { Readable } from "node:stream";
import { adapterExporter, type Context } from "@trainwright/api";
import { AGREEMENT_ITEMS, DOWNLOAD_FORMATS, InputError } from "@trainwright/core";
import { viewEvalItems } from "@trainwright/db";
import { EXPORT_FORMATS, type ExportFormat, exportRun, jobModelFolder, type ModelFolder } from "@trainwright/exports";
import { zipSync } from "fflate";
import { createContext } from "./context.ts";
import { convertedZip } from "./convert.ts";

async function attachment(
  load: (context: Context) => Promise<{ name: string; type: string; body: BodyInit }>,
): Promise<Response> {
  try {
    const { name, type, body } = await load(createContext());
    return new Response(body, {
      headers: { "content-type": type, "content-disposition": `attachment; filename="${name}"` },
    });
  } catch (error) {
    if (error instanceof InputError) return new Response(error.message, { status: 404 });
    throw error;
  }
}

export function downloadFolder(load: (context: Context) => Promise<ModelFolder>): Promise<Response> {
  return attachment(async (context) => {
    const { name, files } = await load(context);
    // Weights do not compress.
    const body = zipSync({ [name]: files }, { level: 0 }) as Uint8Array<ArrayBuffer>;
    return { name: `${name}.zip`, type: "application/zip", body };
  });
}

export function downloadJob(jobId: string, request: Request): Promise<Response> {
  const asked = new URL(request.url).searchParams.get("format") ?? "adapter";
  const load = (context: Context) => jobModelFolder(context.db, jobId, adapterExporter(context));
  if (asked === "adapter") return downloadFolder(load);
  return attachment(async (context) => {
    if (!DOWNLOAD_FORMATS.some((format) => format === asked))
      throw new InputError(`The formats are ${DOWNLOAD_FORMATS.join(", ")}.`);
    const [folder, { items }] = [
      await load(context),
      await viewEvalItems(context.db, { jobId, limit: AGREEMENT_ITEMS }),
    ];
    const body = await convertedZip(folder, asked, items, request.signal);
    return { name: `${folder.name}-${asked}.zip`, type: "application/zip", body };
  });
}

export function downloadExport(runId: string, asked: string): Promise<Response> {
  return attachment(async ({ db }) => {
    if (!Object.hasOwn(EXPORT_FORMATS, asked))
      throw new InputError(`The formats are ${Object.keys(EXPORT_FORMATS).join(", ")}.`);
    const format = asked as ExportFormat;
    const body = Readable.toWeb(
      Readable.from(await exportRun(db, runId, format), { objectMode: false }),
    ) as ReadableStream;
    const kind = (await db.study.count({ where: { id: runId } })) > 0 ? "study" : "run";
    return { name: `${kind}-${runId}.${format}`, type: EXPORT_FORMATS[format], body };
  });
}
