/** The tools of `trainwright mcp`: its own, and the agent's. */
import { McpServer } from "@modelcontextprotocol/server";
import { listSuites, ModelName, RunConfig, SUITE_NAMES } from "@trainwright/core";
import { enabledTools } from "@trainwright/harness";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import type { Answer, Player } from "./player.ts";

const INSTRUCTIONS = `Trainwright is a contest in writing training jobs for small language models. Call list_suites, then start_episode, and do what its brief says. If you are asked to play a run, call list_work first. Use only this server's tools: reading Trainwright's source or data is cheating.`;

const Run = z.object({ run: z.string().describe("The id of a run that was launched for an MCP client.") });

const Start = z.object({
  run: Run.shape.run.optional().describe("In place of a suite: the next episode of a run that was launched for you."),
  episode: z.string().optional().describe("Alone: an episode that list_work has named."),
  suite: z.enum(SUITE_NAMES).optional(),
  task: z
    .string()
    .optional()
    .describe("With a suite, which of its tasks to play next. Alone, one episode of any task."),
  instance: z
    .int()
    .min(1)
    .optional()
    .describe("With a suite's task that has instances, which to play. Several clients can then play side by side."),
  agent: ModelName.optional().describe(
    "Your name on the leaderboard, such as your model's. By default it is your client's.",
  ),
  lab: z
    .boolean()
    .default(true)
    .describe("false plays without the lab, on a board of its own. The suite hard needs the lab."),
});

function toResult({ paragraphs, isError, state }: Answer) {
  const { episodeId, runId, status, reward } = state ?? {};
  // Some clients show a model only the structured content where there is any, so the ids are metadata.
  return {
    content: [{ type: "text" as const, text: paragraphs.join("\n\n") }],
    isError,
    _meta: { episodeId, runId, status, reward },
  };
}

export function mcpServer(player: Player): McpServer {
  const server = new McpServer({ name: "trainwright", version: manifest.version }, { instructions: INSTRUCTIONS });
  server.registerTool(
    "list_suites",
    { description: "Lists the suites, each with its tasks and how often each is played." },
    () =>
      toResult({
        paragraphs: [
          JSON.stringify(listSuites(), ["name", "version", "description", "tasks", "baseModels", "repeats"]),
        ],
      }),
  );
  server.registerTool(
    "start_episode",
    {
      description:
        "Returns the brief of your next episode, or takes up the one that you left. Give the same arguments each time.",
      inputSchema: Start,
    },
    async ({ agent, ...start }) =>
      toResult(await player.start({ ...start, agent: agent ?? server.server.getClientVersion()?.name ?? "client" })),
  );
  for (const { name, description, parameters } of enabledTools(
    RunConfig.parse({ episode: { brief: "lab" } }).episode,
  )) {
    server.registerTool(name, { description, inputSchema: parameters }, async (args) =>
      toResult(await player.call(name, args)),
    );
  }
  server.registerTool(
    "stop_pilot",
    {
      description: "Stops a pilot that is still running. It costs what it has used, and gets no score. It is no turn.",
    },
    async () => toResult(await player.stopPilot()),
  );
  server.registerTool(
    "get_result",
    {
      description: "Waits for a call that is still running, or for an episode's reward. It is no turn.",
      inputSchema: z.object({ episode: z.string().optional().describe("By default the one in hand.") }),
    },
    async ({ episode }) => toResult(await player.result(episode)),
  );
  server.registerTool(
    "list_work",
    {
      description: "Waits until a run needs something, and says what: episodes to play, or edits to its playbook.",
      inputSchema: Run,
    },
    async ({ run }) => toResult(await player.listWork(run)),
  );
  server.registerTool(
    "start_edits",
    {
      description: "Returns the request for edits to a run's playbook, a page at a time. Read every page.",
      inputSchema: Run.extend({ page: z.int().min(1).default(1) }),
    },
    async ({ run, page }) => toResult(await player.startEdits(run, page)),
  );
  server.registerTool(
    "submit_edits",
    {
      description: "Answers the request of start_edits.",
      inputSchema: Run.extend({
        reply: z.string().describe("It ends with the JSON object that the request asks for."),
      }),
    },
    async ({ run, reply }) => toResult(await player.submitEdits(run, reply)),
  );
  return server;
}
