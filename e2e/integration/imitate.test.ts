import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { callMessage, forkOf } from "@trainwright/core";
import { exportRun } from "@trainwright/exports";
import { expect, onTestFinished } from "vitest";
import { agentTest } from "../support/app.ts";
import { startChatApi } from "../support/chat-api.ts";

agentTest(
  "an agent imitates an API agent's episodes, says what it leaves out, and GRPO goes on from it",
  async ({ app }) => {
    // Left alone, the nano agent lists its files in about one episode of seven.
    const calls = callMessage("list_files").tool_calls?.map((call) => call.function);
    const api = await startChatApi(() => ({ calls }));
    onTestFinished(api.close);
    const stop = app.startQuickWorker();
    const agent = { model: "openai:model", baseUrl: `${api.url}/v1` };
    const source = await app.launch({
      ...{ agent, tasks: ["multi-hop-2", "triage-3"], heldOutFamilies: ["triage"], steps: 2, groupSize: 2 },
      episode: { brief: "nano", maxTurns: 1 },
    });
    await app.runEnds(source);

    const plan = (imitate: object) =>
      app.api.imitation.plan({
        runIds: [source.runId],
        settings: { agent: { model: "nano-agent" }, steps: 12, imitate },
      });
    await expect(plan({})).rejects.toThrow("No episode to imitate: none of those chosen submitted a valid job.");
    expect((await plan({ minReward: -1, tasks: ["triage"] })).warnings).toEqual([
      expect.stringContaining("episodes of triage"),
    ]);
    const { config, episodes } = await plan({ minReward: -1, learningRate: 1e-2 });
    const { runId, warnings } = await app.api.runs.launch({ config });
    expect([episodes, warnings]).toEqual([2, ["2 episodes of the held-out families (triage) will not be used."]]);

    // It outlives its source, and its worker.
    await app.api.runs.delete(source);
    await expect.poll(async () => (await app.api.runs.get({ runId })).stepsDone, { interval: 10 }).toBeGreaterThan(0);
    await stop();
    app.startQuickWorker();
    const run = await app.runEnds({ runId });
    const { tasks, steps } = await app.api.imitation.get({ runId });
    expect([tasks, steps.length]).toMatchObject([[{ task: "multi-hop-2", episodes: 2 }], 12]);
    expect(steps.at(-1)?.loss).toBeLessThan(Number(steps[0]?.loss) / 10);
    expect(await text(Readable.from(await exportRun(app.db, runId, "md")))).toMatch(/multi-hop-2 \| 2 .*title "Loss"/s);

    const forked = forkOf(run.name, run.config);
    const fork = await app.launch(
      {
        ...forked,
        tasks: ["multi-hop-2"],
        heldOutFamilies: [],
        steps: 1,
        groupsPerStep: 1,
        episode: { ...forked.episode, maxTurns: 1 },
      },
      { runId, step: 12 },
    );
    expect(await app.runEnds(fork)).toMatchObject({ imitatedFamilies: ["multi-hop"], checkpoints: [0, 1] });
    const transcripts = await Promise.all(
      (await app.api.runs.episodes(fork)).map((each) => app.api.episodes.events(each)),
    );
    expect(transcripts.filter((events) => JSON.stringify(events[2]).includes("list_files")).length).toBeGreaterThan(6);
  },
);
