import { callMessage, type EnvironmentCall, type Files, type Message } from "@trainwright/core";
import { withJobEnvironment, withSpare } from "@trainwright/harness";
import { converse } from "@trainwright/tasks";
import { expect, onTestFinished, test, vi } from "vitest";
import { jobWithCode, TASK } from "../support/jobs.ts";
import { sandbox } from "../support/sandbox.ts";

function ask(files: Files, calls: EnvironmentCall[], seed = 0) {
  return withJobEnvironment(sandbox, { task: TASK, files, seed }, async (answer) => (await answer(calls, 60)).results);
}

test("an example depends on the seed and its index alone, so a restart changes nothing", async () => {
  const files = jobWithCode(
    "import random",
    'make_example = lambda rng: {"prompt": str([rng.random(), random.random(), set(PEOPLE)])}',
  );
  const prompts = (...examples: number[]) => examples.map((example) => ({ op: "prompt" as const, example }));
  const [first, second] = await ask(files, prompts(0, 1));
  expect(first).not.toBe(second);
  expect(await ask(files, prompts(1))).toEqual([second]);
  expect(await ask(files, prompts(1), 7)).not.toEqual([second]);
});

test("a spare runner serves one job, with that job's own files and seed", async () => {
  const start = vi.fn(sandbox.start);
  const warm = withSpare({ ...sandbox, start });
  onTestFinished(warm.close);
  await warm.start().close();
  for (const seed of [1, 2]) {
    await expect.poll(() => start.mock.calls.length).toBe(seed + 1);
    const files = jobWithCode(`make_example = lambda rng: {"prompt": f"job ${seed}: {rng.random()}"}`);
    const calls = [{ op: "prompt" as const, example: 0 }];
    const { results } = await withJobEnvironment(warm, { task: TASK, files, seed }, (answer) => answer(calls, 60));
    await expect(start.mock.results[seed]?.value.exchange("[]", 1), "it was used up").rejects.toThrow("closed");
    expect(results).toEqual(await ask(files, calls, seed));
  }
});

test("a rollout's state travels with its calls", async () => {
  const files = jobWithCode(
    "def call_tool(example, state, name, arguments):",
    '    state["calls"] = state.get("calls", 0) + 1',
    '    return str(state["calls"])',
  );
  const call = { name: "lookup", arguments: '{"person": "Ana", "relation": "boss"}' };
  expect(await ask(files, [{ op: "tools", example: 0, state: '{"calls": 5}', calls: [call, call] }])).toEqual([
    { outputs: ["6", "7"], state: '{"calls": 7}' },
  ]);
});

test.each([
  { name: "lookup", arguments: JSON.stringify('{"person": "Ana", "relation": "boss"}') },
  { name: "lookup", arguments: '{"person": "An' },
  { name: "lookup", arguments: '{"person": 1}' },
  { name: "", arguments: "{}" },
  { name: "search", arguments: "{}" },
])("training and the eval give the same error for %j", async (call) => {
  let inEval: Message | undefined;
  await converse(TASK, { prompt: "", callTool: () => "reached" }, async (messages) => {
    inEval = messages.at(-1);
    return { ...callMessage(""), tool_calls: [{ id: "call", type: "function", function: call }] };
  });
  expect(inEval?.content).toMatch(/^Error: /);
  expect(await ask(TASK.referenceJob, [{ op: "tools", example: 0, state: "{}", calls: [call] }])).toEqual([
    { outputs: [inEval?.content], state: "{}" },
  ]);
});
