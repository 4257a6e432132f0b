import { type ChildProcessWithoutNullStreams, execFile } from "node:child_process";
import { constants } from "node:os";
import { platform } from "node:process";
import { Fault, type Files, JobCrash } from "@trainwright/core";
import { innermostOf, stopwatchOn } from "./stopwatch.ts";
import { fillWorkspace, newWorkspace, removeWorkspace } from "./workspace.ts";

const MAX_REPLY_BYTES = 16 << 20;
const START_SECONDS = 60;
const LOOK_LATER_MS = 50;
const MEMORY_POLL_MS = 200;
const FROM_OUTSIDE = ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"] as const;

/** The sandbox failed through no fault of the job's. */
class SandboxFailure extends Fault {
  override name = "SandboxFailure";
  constructor(message: string) {
    super("worker", message);
  }
}

interface RunnerSettings {
  seed: number;
  callSeconds: number;
  memoryMb: number;
  /** The functions that environment.py must define. */
  required: string[];
  /** The names of each tool's parameters. */
  tools: Record<string, string[]>;
  /** The probe also refuses what would not crash, but silently go wrong. */
  isProbe: boolean;
}

/** Exchanges lines with runner.py, which once it holds a job cannot be trusted to answer, or to stop. */
export class SandboxedProcess {
  private readonly workspace = newWorkspace();
  private readonly child: ChildProcessWithoutNullStreams;
  private received = "";
  private stderr = "";
  private isStarted = false;
  private runnerPid = 0;
  private failure: Error | undefined;
  private wake = () => {};

  /** `packages` is a folder to import from. `watchesMemory` is for kernels that do not enforce the runner's own limit. */
  constructor(
    spawnIn: (workspace: string) => ChildProcessWithoutNullStreams,
    private readonly packages = "",
    private readonly watchesMemory = false,
  ) {
    const child = spawnIn(this.workspace);
    this.child = child;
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
    child.on("error", (error) => this.stop(new SandboxFailure(error.message)));
    child.on("close", (code, signal) => this.stop(this.exitError(code, signal)));
  }

  async load(files: Files, { seed, callSeconds, memoryMb, required, tools, isProbe }: RunnerSettings): Promise<void> {
    await fillWorkspace(this.workspace, files);
    this.child.stdin.write(
      `${JSON.stringify([seed, callSeconds, memoryMb, required, tools, isProbe, this.packages])}\n`,
    );
    await this.readLine(START_SECONDS, new SandboxFailure("The sandbox did not start in time."));
    this.isStarted = true;
    this.runnerPid = innermostOf(Number(this.child.pid));
    if (this.watchesMemory) this.watchMemory(memoryMb);
  }

  /** The job can stop the runner's clock, but not the one that gives these `seconds`. */
  async exchange(line: string, timeoutSeconds: number): Promise<{ line: string; seconds: number }> {
    this.child.stdin.write(`${line}\n`);
    const late = new JobCrash(
      `environment.py ran past its time limit of ${timeoutSeconds} s. Is there an endless loop?`,
    );
    return this.readLine(timeoutSeconds, late);
  }

  close(): Promise<void> {
    this.stop(new SandboxFailure("The sandbox is closed."));
    return removeWorkspace(this.workspace);
  }

  private watchMemory(limitMb: number): void {
    const timer = setInterval(() => {
      execFile("ps", ["-o", "rss=", "-p", String(this.child.pid)], (_, kilobytes) => {
        if (Number(kilobytes) <= limitMb * 1024) return;
        this.stop(new JobCrash(`The job went past its memory limit of ${limitMb} MB.`));
      });
    }, MEMORY_POLL_MS);
    this.child.on("close", () => clearInterval(timer));
  }

  private stop(reason: Error): void {
    this.failure ??= reason;
    this.child.kill("SIGKILL");
    this.wake();
  }

  private async readLine(timeoutSeconds: number, late: Error): Promise<{ line: string; seconds: number }> {
    const elapsed = stopwatchOn(this.runnerPid);
    const look = () => {
      const left = timeoutSeconds - elapsed();
      if (left > 0) timer = setTimeout(look, left * 1000 + LOOK_LATER_MS);
      else this.stop(late);
    };
    let timer = setTimeout(look, timeoutSeconds * 1000);
    try {
      while (!this.failure) {
        const end = this.received.indexOf("\n");
        if (end >= 0) {
          const line = this.received.slice(0, end);
          this.received = this.received.slice(end + 1);
          return { line, seconds: elapsed() };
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
    // A job cannot send these signals. Nor can it exit with 128 plus a signal, which is how bubblewrap reports one.
    // Any other signal is its own doing, and would be a way out of a low reward if we took the blame.
    const sent = FROM_OUTSIDE.find((name) => name === signal || code === 128 + constants.signals[name]);
    if (sent && (signal || platform === "linux")) return new SandboxFailure(`The sandbox was ended by ${sent}.`);
    return new JobCrash(`environment.py ended its own process, with ${signal ?? `exit code ${code}`}.`);
  }
}
