import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { callMessage, type EnvironmentCall, type Files, type Message } from "@trainwright/core";
import { openSandbox, withJobEnvironment } from "@trainwright/harness";
import { converse } from "@trainwright/tasks";
import { expect, onTestFinished, test, vi } from "vitest";
import { jobWithCode, TASK } from "../support/jobs.ts";
import { sandbox } from "../support/sandbox.ts";

function ask(files: Files, calls: EnvironmentCall[], seed = 0) {
  return withJobEnvironment(sandbox, { task: TASK, files, seed }, async (answer) => (await answer(calls, 60)).results);
}

async function evaluate(expression: string): Promise<unknown> {
  const files = jobWithCode(
    "import os, random, socket, threading",
    `make_example = lambda rng: {"prompt": repr(${expression})}`,
  );
  return (await ask(files, [{ op: "prompt", example: 0 }]))[0];
}

test("the job cannot reach a server on this machine", async () => {
  const onConnection = vi.fn();
  const server = createServer(onConnection).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  await expect(evaluate(`socket.socket().connect(("127.0.0.1", ${port}))`)).rejects.toThrow("ConnectionRefused");
  expect(onConnection).not.toHaveBeenCalled();
});

test("the job sees no environment variable, and none of the machine's files", async () => {
  expect(await evaluate("dict(os.environ)")).toBe("{}");
  expect(await evaluate(`os.path.exists(${JSON.stringify(fileURLToPath(import.meta.url))})`)).toBe("False");
  expect(await evaluate('sorted(os.listdir("."))')).toBe("['environment.py', 'job.toml']");
});

test.each([
  ['open("job.toml", "w")', "Read-only file system"],
  ['open("/new", "w")', "Read-only file system"],
  ["os.fork()", "Operation not permitted"],
  ["threading.Thread().start()", "can't start new thread"],
])("%s fails", async (expression, error) => {
  await expect(evaluate(expression)).rejects.toThrow(error);
});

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

test("with no working sandbox we refuse to run, and say how to get one", async () => {
  await expect(openSandbox({ bwrap: "false", python: "python3" })).rejects.toThrow(/No sandbox.*user namespaces/s);
});
