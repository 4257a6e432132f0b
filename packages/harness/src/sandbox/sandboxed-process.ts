import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { JobCrash } from "@trainwright/core";

const MAX_REPLY_BYTES = 16 << 20;
const START_TIMEOUT_MS = 60_000;
const FROM_OUTSIDE = ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"];

/** The sandbox failed through no fault of the job's. */
export class SandboxFailure extends Error {
  override name = "SandboxFailure";
}

/** Exchanges lines with a process that cannot be trusted to answer, or to stop. */
export class SandboxedProcess {
  private received = "";
  private stderr = "";
  private isStarted = false;
  private failure: Error | undefined;
  private wake = () => {};

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    child.stdin.on("error", () => {});
    child.stderr.on("data", (chunk: Buffer) => {
      this.stderr = `${this.stderr}${chunk}`.slice(-2000);
    });
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      if (this.failure) return;
      this.received += chunk;
      if (this.received.length > MAX_REPLY_BYTES) {
        this.stop(new JobCrash(`environment.py returned more than ${MAX_REPLY_BYTES >> 20} MB in one batch.`));
      } else if (chunk.includes("\n")) this.wake();
    });
    child.on("error", (error) => this.stop(error instanceof JobCrash ? error : new SandboxFailure(error.message)));
    child.on("close", (code, signal) => this.stop(this.exitError(code, signal)));
  }

  async start(): Promise<void> {
    await this.readLine(START_TIMEOUT_MS, new SandboxFailure("The sandbox did not start in time."));
    this.isStarted = true;
  }

  async exchange(line: string, timeoutSeconds: number): Promise<string> {
    this.child.stdin.write(`${line}\n`);
    const late = new JobCrash(
      `environment.py ran past its time limit of ${timeoutSeconds} s. Is there an endless loop?`,
    );
    return this.readLine(timeoutSeconds * 1000, late);
  }

  stop(reason: Error = new SandboxFailure("The sandbox is closed.")): void {
    this.failure ??= reason;
    this.child.kill("SIGKILL");
    this.wake();
  }

  private async readLine(timeoutMs: number, late: Error): Promise<string> {
    const timer = setTimeout(() => this.stop(late), timeoutMs);
    try {
      while (!this.failure) {
        const end = this.received.indexOf("\n");
        if (end >= 0) {
          const line = this.received.slice(0, end);
          this.received = this.received.slice(end + 1);
          return line;
        }
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
      throw this.failure;
    } finally {
      clearTimeout(timer);
    }
  }

  private exitError(code: number | null, signal: string | null): Error {
    if (!this.isStarted) return new SandboxFailure(this.stderr.trim() || "The sandbox did not start.");
    // The job can send no signal. It can only cause one, which would be a way out of a low reward if that were ours.
    if (signal && FROM_OUTSIDE.includes(signal)) return new SandboxFailure(`The sandbox was ended by ${signal}.`);
    return new JobCrash(`environment.py ended its own process, with ${signal ?? `exit code ${code}`}.`);
  }
}
