/** Our environment under the real verifiers package. A nano model on our own runtime plays in vLLM's place. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { RuntimeClient, trainOnNode } from "@trainwright/compute";
import { checkJobConfig, ENVIRONMENT_ID, type Message, primeRlToml, type Stage, toolSchemas } from "@trainwright/core";
import { verifiersExport } from "@trainwright/exports/verifiers";
import { withJobEnvironment } from "@trainwright/harness";
import { ensureRuntime, ensureVenv, RUNTIME, readEnv, runProgram } from "@trainwright/services";
import { BUILT_IN_TASKS, outlineOf, requireTask, type Task } from "@trainwright/tasks";
import { expect, onTestFinished } from "vitest";
import { writeFiles } from "../../apps/cli/src/write-files.ts";
import { type App, realTest as test } from "../support/app.ts";
import { primeRlVenv } from "../support/prime-rl.ts";
import { startRuntime, temporaryFolder } from "../support/program.ts";
import { RUNTIME_TOKEN, realRuntimes } from "../support/runtimes.ts";
import { sandbox } from "../support/sandbox.ts";
import { serve } from "../support/serve.ts";
import { recordedRewards } from "../support/verifiers-traces.ts";

const [EXAMPLES, SEED] = [16, 7];
const venvOf = (version: string) => ensureVenv(readEnv(), "verifiers", [`verifiers==${version}`]);
/** A pod has the one that our prime-rl brings. An export's user has the current one. */
const [ON_PODS, CURRENT] = [await venvOf("0.3.1"), await venvOf("0.4.0")];
const { policyUrl } = await realRuntimes();

/** Greedy, and through the same pool of environment servers that prime-rl trains with. */
const evalLine = (
  { limits }: Task,
  out: string,
) => `KEY=${RUNTIME_TOKEN} exec ${dirname(ON_PODS)}/eval ${ENVIRONMENT_ID} -m nano-large -n ${EXAMPLES} -r 1 -o ${out} \\
  --client.base-url ${policyUrl}/v1 --client.api-key-var KEY --no-push --no-rich \\
  --env.agent.runtime.type subprocess --env.agent.max-turns ${limits.maxTurns} \\
  --sampling.temperature 0 --sampling.max-tokens ${limits.maxTokens}
`;

/** One step of the reference job on a node. Returns what its sandbox was asked to score, and gave. */
async function playOn(app: App, url: string, task: Task, withPrimeRl: boolean) {
  const checked = checkJobConfig(task.referenceJob, task.limits);
  if (!checked.ok) throw new Error(checked.errors.join());
  const train = { ...checked.value.stages[0], steps: 1, groups_per_step: EXAMPLES, group_size: 2 };
  const config = {
    ...checked.value,
    stages: [train] as [Stage],
    prime_rl: { ...checked.value.prime_rl, temperature: 1e-5 },
  };
  const setting = { seed: SEED, thinking: false, maxContextTokens: task.limits.maxContextTokens };
  const job = {
    ...{ id: task.name, config, ...setting, timeLimitSeconds: 600 },
    ...{ systemPrompt: task.systemPrompt, tools: toolSchemas(task.tools) },
    primeRlToml: withPrimeRl ? primeRlToml(config, setting) : undefined,
  };
  const [rewards, transcripts]: [unknown[], Message[][]] = [[], []];
  const ending = await withJobEnvironment(sandbox, { task, files: task.referenceJob, seed: SEED }, (environment) =>
    trainOnNode(new RuntimeClient(url, RUNTIME_TOKEN, app.db), job, {
      onStep: async () => {},
      async answer(calls) {
        const reply = await environment(calls, 60);
        for (const [index, call] of calls.entries()) {
          if (call.op === "reward")
            [rewards[call.example], transcripts[call.example]] = [reply.results[index], call.messages];
        }
        return reply;
      },
    }),
  ).catch(String);
  // Nothing trains in verifiers' eval, so it leaves no weights.
  if (withPrimeRl) expect(ending).toContain("prime-rl ended with code 0");
  return { rewards, transcripts };
}

test.for(["multi-hop-2", "ledger-3"])("%s earns the same relayed, exported and built in", async (name, { app }) => {
  const [task, folder] = [requireTask(BUILT_IN_TASKS, name), await temporaryFolder()];
  const builtIn = await playOn(app, app.runtimes.nodeUrls[0], task, false);
  expect(new Set(builtIn.rewards), "both right and wrong rollouts are compared").toEqual(new Set([0, 1]));

  const primeRl = await primeRlVenv({ rl: evalLine(task, join(folder, "relayed")) });
  const node = await startRuntime(await ensureRuntime(readEnv()), [
    "trainwright_runtime",
    "--device=cpu",
    `--prime-rl=${primeRl}`,
  ]);
  expect(await playOn(app, node, task, true)).toEqual(builtIn);
  expect(recordedRewards(join(folder, "relayed"), "reward")).toEqual(builtIn.rewards);

  writeFiles(join(folder, "job"), verifiersExport(outlineOf(task), task.referenceJob, SEED));
  // The README's own commands, with its blanks filled in.
  const readme = readFileSync(join(folder, "job/README.md"), "utf8");
  const blanks = `-m nano-large -n ${EXAMPLES} -r 1 --client.base-url ${policyUrl}/v1 --client.api-key-var KEY`;
  const greedy = `--no-rich --sampling.temperature 0 --sampling.max-tokens ${task.limits.maxTokens} -o ${folder}/exported`;
  const line = String(readme.match(/^vf-eval .*?--no-push/ms)).replace(/-m MODEL.*KEY_NAME/, blanks);
  await runProgram([CURRENT, "-m", "pip", "install", "-e", join(folder, "job")]);
  const env = { KEY: RUNTIME_TOKEN, PATH: `${dirname(CURRENT)}:${process.env.PATH}` };
  await runProgram(["sh", "-c", `${line} ${greedy}`], { env });
  expect(recordedRewards(join(folder, "exported"), "reward")).toEqual(builtIn.rewards);
});

test.for([
  ["a pod's", ON_PODS, "eval"],
  ["the current", CURRENT, "vf-eval"],
])(
  "in training under %s verifiers, a call with no name gets an error and the rollout goes on",
  async ([, python, program]) => {
    const [task, folder] = [requireTask(BUILT_IN_TASKS, "multi-hop-2"), await temporaryFolder()];
    const environment = `${task.referenceJob["environment.py"]}
def reward(example, messages):
    open("${folder}/seen.json", "w").write(__import__("json").dumps(messages))
    return 0
`;
    const files = { ...task.referenceJob, "environment.py": environment };
    writeFiles(join(folder, "job"), verifiersExport(outlineOf(task), files, SEED));

    // Only training needs a tokenizer. This is the version that our prime-rl brings.
    await runProgram([String(python), "-m", "pip", "install", "transformers==5.6.2"]);
    const model = join(folder, "model");
    const texts = ['<tool_call>{"arguments": {}}</tool_call>', '<tool_call>{"name": "lookup", </tool_call>', "Ana"];
    // Its parser finds a call by the ids of the two tags, which Qwen3 has and a nano model lacks.
    const encode = `import json, sys, transformers
read = transformers.AutoTokenizer.from_pretrained("${join(RUNTIME, "models/nano-large")}")
read.add_tokens(["<tool_call>", "</tool_call>"])
read.save_pretrained("${model}")
print(json.dumps([read.encode(text + "<|end|>", add_special_tokens=False) for text in sys.argv[1:]]))`;
    const replies: number[][] = JSON.parse(await runProgram([String(python), "-c", encode, ...texts]));
    // vLLM's own route for token ids, which is all that verifiers' training client calls.
    const vllm = await serve(({ url }) => {
      if (url.pathname !== "/inference/v1/generate") return Response.json({ data: [] });
      const token_ids = replies.shift() ?? [];
      const content = token_ids.map((id) => ({ token: `token_id:${id}`, logprob: -1 }));
      return Response.json({ choices: [{ token_ids, logprobs: { content }, finish_reason: "stop" }] });
    });
    onTestFinished(vllm.close);

    const client = `--client.type train --client.base-url ${vllm.url}/v1 --client.api-key-var KEY`;
    const renderer = "--client.renderer.name default --client.renderer.tool-parser qwen3";
    const rest = `-m ${model} -n 1 -r 1 -o ${folder}/out --no-push --no-rich --env.agent.runtime.type subprocess`;
    const output = await runProgram(
      [join(dirname(String(python)), String(program)), ...`${ENVIRONMENT_ID} ${client} ${renderer} ${rest}`.split(" ")],
      {
        env: { PYTHONPATH: join(folder, "job"), KEY: "none" },
      },
    );
    expect(replies, output).toEqual([]);
    expect(JSON.parse(readFileSync(join(folder, "seen.json"), "utf8")).slice(2)).toMatchObject([
      { tool_calls: [{ function: { name: "" } }] },
      { content: expect.stringContaining('There is no tool ""') },
      { tool_calls: [{ function: { name: "lookup" } }] },
      { content: expect.stringContaining("must be a JSON object") },
      { content: "Ana" },
    ]);
  },
);
