import { logJob } from "@trainwright/db";
import type { Holder } from "./leased-work.ts";

const MAX_PRINTED_CHARS = 64_000;

/** What happened to a job, and the beginning of what its code printed. The agent sees none of it. */
export class JobLog {
  private unwritten = "";
  private room = MAX_PRINTED_CHARS;

  constructor(
    private readonly holder: Holder,
    private readonly jobId: string,
  ) {}

  print(text: string): void {
    if (this.room <= 0) return;
    this.unwritten += text.slice(0, this.room);
    this.room -= text.length;
    if (this.room <= 0) this.unwritten += `\n[Only the first ${MAX_PRINTED_CHARS} characters are kept.]`;
  }

  async flush(): Promise<void> {
    const printed = this.unwritten;
    this.unwritten = "";
    if (printed) await this.holder.write((tx) => logJob(tx, this.jobId, printed, true));
  }

  async write(text: string): Promise<void> {
    await this.flush();
    await this.holder.write((tx) => logJob(tx, this.jobId, text));
  }
}
