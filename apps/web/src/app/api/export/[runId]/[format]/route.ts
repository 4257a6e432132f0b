import { downloadExport } from "~/server/download.ts";

export async function GET(_: Request, { params }: { params: Promise<{ runId: string; format: string }> }) {
  const { runId, format } = await params;
  return downloadExport(runId, format);
}
