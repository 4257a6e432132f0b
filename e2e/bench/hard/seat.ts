/** One episode as a script plays it: through the agent's tools, and by reading what they say. */
import type { Files } from "@trainwright/core";

export interface PilotResult {
  score: number;
  lastLoss: number;
  tokens: number;
  hasEndedEarly: boolean;
  failures: { input: string; reply: string }[];
}

export class Seat {
  constructor(private readonly call: (tool: string, args?: object) => Promise<string>) {}

  read(path: string): Promise<string> {
    return this.call("read_file", { path });
  }

  async write(files: Files): Promise<void> {
    for (const [path, content] of Object.entries(files)) await this.call("write_file", { path, content });
  }

  /** The code must leave what it has found in `result`. */
  async python<T>(code: string): Promise<T> {
    const printed = await this.call("run_python", {
      code: `import json\n${code}\nprint(json.dumps(result, separators=",:"))`,
    });
    if (!/^[[{]/.test(printed)) throw new Error(printed);
    return JSON.parse(String(printed.split("\n")[0]));
  }

  async rightAnswer(id: number): Promise<string> {
    return String((await this.call("check_label", { id })).match(/ is "(.*)"\./)?.[1]);
  }

  async pilot(files: Files): Promise<PilotResult> {
    await this.write(files);
    const report = await this.call("run_pilot");
    const numberAt = (pattern: RegExp) => Number(report.match(pattern)?.[1]?.replaceAll(",", ""));
    if (Number.isNaN(numberAt(/scored ([\d.]+)/))) throw new Error(report);
    return {
      score: numberAt(/scored ([\d.]+)/),
      lastLoss: numberAt(/SFT loss.* ([\d.]+)$/m),
      tokens: numberAt(/trained on ([\d,]+)/),
      hasEndedEarly: report.includes("that you planned"),
      failures: [...report.matchAll(/user: "(.*)"\n {2}model: "(.*)"/g)].map(([, input = "", reply = ""]) => ({
        input,
        reply,
      })),
    };
  }
}

/** It has only what an agent has, and returns the files to submit. */
export type Investigator = (seat: Seat) => Promise<Files>;
