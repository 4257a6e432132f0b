/** Plays episodes from outside, as `trainwright mcp` does, with no protocol in between. */
import type { Api } from "@trainwright/api";
import type { Files } from "@trainwright/core";
import { Player, type Start } from "../../apps/cli/src/mcp/player.ts";

export class Outsider {
  private readonly player: Player;

  constructor(api: Api, settings: Record<string, unknown> = {}) {
    this.player = new Player(async () => ({ api }), settings);
  }

  async start(start: Partial<Start>) {
    for (;;) {
      const { state, paragraphs } = await this.player.start({ agent: "script", lab: true, ...start });
      if (state || !/again|Still working/.test(paragraphs.join())) return { state, text: paragraphs.join("\n") };
    }
  }

  /** Waits for as long as the call takes. */
  async call(name: string, args: object = {}) {
    let answer = await this.player.call(name, args);
    const paragraphs = [...answer.paragraphs];
    while (answer.paragraphs.some((text) => text.startsWith("Still working"))) {
      answer = await this.player.result();
      paragraphs.push(...answer.paragraphs);
    }
    return { ...answer, text: paragraphs.join("\n") };
  }

  async write(files: Files): Promise<void> {
    for (const [path, content] of Object.entries(files)) await this.call("write_file", { path, content });
  }
}
