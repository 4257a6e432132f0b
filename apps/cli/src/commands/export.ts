import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import { withApi } from "../with-api.ts";

/** A spreadsheet would run text that starts like a formula. A negative number is no text, so it is left alone. */
const asText = (text: string) => (/^[=+\-@\t\r]/.test(text) ? `'${text}` : text);

export async function exportRun(runId: string, { format }: { format: "csv" | "jsonl" }): Promise<void> {
  await withApi(["data"], async ({ api }) => {
    const episodes = await api.runs.episodes({ runId });
    async function* withTranscripts() {
      for (const episode of episodes)
        yield `${JSON.stringify({ ...episode, events: await api.episodes.events(episode) })}\n`;
    }
    const lines =
      format === "csv"
        ? [stringify(episodes, { header: true, cast: { string: asText, boolean: String } })]
        : withTranscripts();
    await pipeline(Readable.from(lines), process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
      // The reader has had enough, as `head` does.
      if (error.code !== "EPIPE") throw error;
    });
  });
}
