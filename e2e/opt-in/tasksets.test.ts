/** Two of verifiers' own tasksets as tasks for SmolLM2. VERIFIERS_SOURCE names a checkout of it. */
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { RuntimeClient } from "@trainwright/compute";
import { loadJob } from "@trainwright/db";
import { buildWheel, readEnv, runProgram, tasksetPython } from "@trainwright/services";
import { findTask } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { addTaskset } from "../../apps/cli/src/add-taskset.ts";
import { chatServer } from "../../apps/cli/src/chat-server.ts";
import { type App, realTest as test } from "../support/app.ts";
import { temporaryFolder } from "../support/program.ts";
import { RUNTIME_TOKEN } from "../support/runtimes.ts";
import { recordedRewards } from "../support/verifiers-traces.ts";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const folderOf = (taskset: string) =>
  join(process.env.VERIFIERS_SOURCE ?? expect.unreachable("Set VERIFIERS_SOURCE"), "environments", taskset);
const add = (app: App, taskset: string) =>
  addTaskset(app.db, {
    name: taskset.replace("_", "-"),
    taskset,
    package: folderOf(taskset),
    options: {},
    description: "",
    baseModels: [MODEL],
  });

/** Each is written from what the agent is shown: it puts made-up words in the place of one in a dev example. */
const jobFor = (pattern: string, tool: string, result: string) => ({
  "job.toml": `base_model = "${MODEL}"\n[train]\nmethod = "sft"\nsteps = 30\nlearning_rate = 1e-3\ngroups_per_step = 1\ngroup_size = 4\n`,
  "environment.py": `import json, re
PROMPT = json.loads(open("data/examples.jsonl").readline())["input"]
WORDS = "red river stone maple seven cloud tiger lamp ocean paper north violin early green market window garden silver".split()
def make_example(rng):
    key = ${pattern}
    return {"prompt": re.sub('"[^"]*"', f'"{key}"', PROMPT, count=1), "key": key, "result": ${result}}
def call_tool(example, state, name, arguments):
    return example["result"]
def solve(example, call):
    return ${tool}
`,
});
const JOBS = {
  scratchpad: jobFor("rng.choice(WORDS)", 'call("scratchpad_roundtrip", {"word": example["key"]})', "key"),
  glossary: jobFor(
    '" ".join(rng.sample(WORDS, 2)).title()',
    '"<answer>" + call("facts_lookup", {"name": example["key"]}) + "</answer>"',
    '"the " + " ".join(rng.sample(WORDS, rng.randint(3, 9)))',
  ),
};

/** By the item's place in the taskset, as verifiers' own command scores a model that `serve` serves. */
async function ownRewards(app: App, taskset: string, jobId: string): Promise<number[]> {
  const [{ files }, job] = [await app.modelOf(jobId), await loadJob(app.db, jobId)];
  const runtime = new RuntimeClient(app.runtimes.policyUrl, RUNTIME_TOKEN, app.db);
  const endpoint = (body: object) =>
    runtime.withWeights(String(job.weightsDigest), () => runtime.chatEndpoint(MODEL, String(job.weightsDigest))(body));
  const server = chatServer(JSON.parse(String(files["trainwright.json"])), endpoint).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const [bin, out] = [dirname(await tasksetPython(await buildWheel(folderOf(taskset)))), await temporaryFolder()];
  const flags = `-m model -r 1 -c 4 --no-push --no-rich --client.api-key-var NONE --sampling.temperature 0 --sampling.max-tokens 256
    --client.base-url http://127.0.0.1:${(server.address() as AddressInfo).port}/v1
    --env.agent.harness.id null --env.agent.runtime.type subprocess --env.agent.max-turns 12`;
  await runProgram([join(bin, "vf-eval"), taskset, "-o", out, ...flags.split(/\s+/)], {
    cwd: out,
    env: { PATH: `${bin}:${readEnv().PATH}` },
  });
  return recordedRewards(out);
}

test.for(["scratchpad", "glossary"] as const)(
  "a job raises %s, and verifiers' own command gives its model the same scores",
  { timeout: 3_000_000 },
  async (taskset, { app }) => {
    await add(app, taskset);
    app.startWorker();
    const { jobId, errors, pre, post } = await app.runJob(JOBS[taskset], taskset);
    expect(errors).toEqual([]);
    const [theirs, { items }] = [await ownRewards(app, taskset, jobId), await app.api.jobs.items({ jobId, offset: 0 })];
    const places = (await findTask(app.db, taskset)).hiddenItems().map((item) => Reflect.get(item, "index"));
    console.log(taskset, { pre, post, theirs: places.map((place) => theirs[place]) });
    expect(items.map(({ score }) => score)).toEqual(places.map((place) => theirs[place]));
    expect(post).toBeGreaterThan(Number(pre));
  },
);

test("a taskset with two agents, or with images, is refused", { timeout: 3_000_000 }, async ({ app }) => {
  await expect(add(app, "kuhn_poker")).rejects.toThrow("It has 2 agents");
  await expect(add(app, "color_codeword")).rejects.toThrow("not plain text");
});
