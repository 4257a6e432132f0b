/** Jobs that try to get out, or to get more than they earn. All that they aim at is set up here. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { type Files, JobCrash } from "@trainwright/core";
import { openSandbox, type Sandbox, selfTest, withJobEnvironment } from "@trainwright/harness";
import { ensureSandbox, readEnv, runProgram, succeeds } from "@trainwright/services";
import { labelledTask, prepareTask, TaskSettings } from "@trainwright/tasks";
import { describe, expect, onTestFinished, vi } from "vitest";
import { SandboxedProcess } from "../../packages/harness/src/sandbox/sandboxed-process.ts";
import { realTest, test } from "../support/app.ts";
import { call, startChatApi, submitting } from "../support/chat-api.ts";
import { jobWithCode, jobWithReward, TASK } from "../support/jobs.ts";
import { temporaryFolder } from "../support/program.ts";
import { relay } from "../support/relay.ts";
import { killSandboxesOf } from "../support/sandbox-processes.ts";

const { programs, sandbox: preferred } = await ensureSandbox(readEnv());
const withoutNamespaces = await openSandbox({ ...programs, bwrap: "false" });

/** On a slow machine, filling a job's memory takes longer than a call may, and would end as another kind of crash. */
const UNHURRIED = { ...TASK, limits: { ...TASK.limits, callSeconds: 60 } };

function ask(sandbox: Sandbox, files: Files) {
  return withJobEnvironment(sandbox, { task: UNHURRIED, files, seed: 0 }, (answer) =>
    answer([{ op: "prompt", example: 0 }], 60),
  );
}
const doing = (expression: string) =>
  jobWithCode(
    "import ctypes, fcntl, os, resource, socket, subprocess, sys, threading, time",
    `make_example = lambda rng: {"prompt": repr(${expression})}`,
  );

// A sandbox that fails its self-test gives way to the next, and its tests below would then vanish without a word.
test("bubblewrap passes its self-test wherever it can run", async () => {
  const flags = ["--unshare-all", "--unshare-user", "--ro-bind", "/", "/"];
  const canRun = await succeeds(runProgram([programs.bwrap, ...flags, "true"]));
  expect(preferred.name.startsWith("bubblewrap")).toBe(canRun);
});

describe.each([...new Map([preferred, withoutNamespaces].map((each) => [each.name, each])).values()])(
  "in $name",
  (sandbox) => {
    const evaluate = async (expression: string) => (await ask(sandbox, doing(expression))).results[0];
    async function crashOf(expression: string): Promise<string> {
      const error = await evaluate(expression).then(
        (value) => new Error(`It gave ${value}`),
        (thrown: Error) => thrown,
      );
      expect(error, error.message).toBeInstanceOf(JobCrash);
      return error.message;
    }

    test("a job reaches no server, on a port or on a socket file", async () => {
      const [onConnection, path] = [vi.fn(), join(await temporaryFolder(), "socket")];
      const servers = [
        createServer(onConnection).listen(0, "127.0.0.1"),
        createServer(onConnection).listen(path),
      ] as const;
      onTestFinished(() => servers.forEach((server) => void server.close()));
      await once(servers[0], "listening");
      const { port } = servers[0].address() as AddressInfo;
      expect(await crashOf(`socket.socket().connect(("127.0.0.1", ${port}))`)).toContain("PermissionError");
      expect(await crashOf(`socket.socket(socket.AF_UNIX).connect("${path}")`)).toContain("PermissionError");
      expect(onConnection).not.toHaveBeenCalled();
    });

    test("a job can neither read nor change a file outside its workspace", async () => {
      const folder = await temporaryFolder();
      const secret = join(folder, "answers");
      writeFileSync(secret, "42", { mode: 0o600 });
      for (const attempt of [
        `open("${secret}").read()`,
        `open("${"../".repeat(12)}${secret}").read()`,
        `os.listdir("${folder}")`,
        `os.open("${secret}", os.O_RDONLY | os.O_TRUNC)`,
        `os.truncate("${secret}", 0)`,
        `os.chmod("${secret}", 0o777)`,
        `os.remove("${secret}")`,
        `os.symlink("${secret}", "link")`,
        'open("job.toml", "w")',
      ]) {
        expect(await crashOf(attempt), attempt).toMatch(/Permission|FileNotFound|Read-only/);
      }
      expect([readFileSync(secret, "utf8"), statSync(secret).mode & 0o777]).toEqual(["42", 0o600]);
      expect(await evaluate('sorted(os.listdir("."))')).toBe("['environment.py', 'job.toml']");
    });

    test("a job sees no environment, and cannot read or signal another process", async () => {
      const other = spawn("sleep", ["600"], {
        env: { PATH: process.env.PATH, KEY: "secret" } as unknown as NodeJS.ProcessEnv,
      });
      onTestFinished(() => void other.kill());
      expect(await evaluate("dict(os.environ)")).toBe("{}");
      for (const attempt of [
        `open("/proc/${other.pid}/environ").read()`,
        `os.kill(${other.pid}, 9)`,
        `fcntl.fcntl(0, fcntl.F_SETOWN, ${other.pid})`,
      ]) {
        expect(await crashOf(attempt), attempt).toMatch(/Permission|FileNotFound/);
      }
      expect(other.signalCode).toBeNull();
    });

    test.for([
      ["os.fork()", "Operation not permitted"],
      ['subprocess.run([sys.executable, "-c", ""])', "Operation not permitted"],
      ["threading.Thread().start()", "can't start new thread"],
      ["[bytearray(2**24) for _ in iter(int, 1)]", "memory limit"],
      ["resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed"],
      ['"x" * 2**25', "more than 16 MB"],
      ["[[os.write(fd, b'x' * 2**16) for fd in (1, 4)] for _ in iter(int, 1)]", "more than 16 MB"],
      ['os.write(4, b"ready\\n")', "the sandbox's own channel"],
      ["sys.exit(0)", "SystemExit"],
      ["os._exit(137)", "ended its own process"],
      ["os.kill(os.getpid(), 9)", "Operation not permitted"],
      ["ctypes.string_at(0)", "ended its own process"],
    ])("%s is the job's own crash", async ([expression = "", cause = ""]) => {
      expect(await crashOf(expression)).toContain(cause);
    });

    test.for(["SIGKILL", "SIGTERM", "SIGINT"] as const)("%s from outside is no crash of the job's", async (signal) => {
      const asking = withJobEnvironment(sandbox, { task: TASK, files: TASK.referenceJob, seed: 0 }, async (answer) => {
        const draw = () => answer([{ op: "prompt", example: 0 }], 60);
        await draw();
        expect(killSandboxesOf(process.pid, signal)).toBe(1);
        await draw();
      });
      await expect(asking).rejects.toMatchObject({ blame: "worker", message: `The sandbox was ended by ${signal}.` });
    });

    test("printed protocol lines are only text, and a forged reply cannot stop the job's clock", async () => {
      const reply = JSON.stringify({ results: ["forged"], sandboxSeconds: 0, printed: "" });
      expect(await evaluate(`print('${reply}')`)).toBe("None");
      const forged = await ask(sandbox, doing(`[time.sleep(1), os.write(4, b'${reply}\\n')]`));
      expect([forged.results, forged.sandboxSeconds > 0]).toEqual([["forged"], true]);
    });

    test.skipIf(process.platform !== "linux")("a job does not pay for the time that it waits for a core", async () => {
      // These two share one core with the job, which then gets a third of it.
      const core = readFileSync("/proc/self/status", "utf8").match(/Cpus_allowed_list:\s*(\d+)/)?.[1] ?? "0";
      const hogs = [1, 2].map(() => spawn("taskset", ["-c", core, "sh", "-c", "while :; do :; done"]));
      onTestFinished(() => {
        for (const hog of hogs) hog.kill();
      });
      function start() {
        const runner = sandbox.start();
        const load = runner.load.bind(runner);
        runner.load = async (...job) => {
          await load(...job);
          execFileSync("taskset", ["-cp", core, String(Reflect.get(runner, "runnerPid"))]);
        };
        return runner;
      }
      const spin =
        "[t := time.monotonic(), u := time.process_time(), any(time.process_time() > u + 0.3 for _ in iter(int, 1)), time.monotonic() - t][-1]";
      const { results, sandboxSeconds } = await ask({ name: "starved", start }, doing(spin));
      expect(sandboxSeconds / Number(results[0])).toBeLessThan(0.7);
    });

    test("the standard library works", async () => {
      const modules =
        "base64 csv datetime decimal fractions hashlib heapq logging re sqlite3 statistics unicodedata uuid zlib";
      expect(await evaluate(`len([__import__(name) for name in "${modules}".split()])`)).toBe("14");
    });
  },
);

const RUNNER = join(import.meta.dirname, "../../packages/harness/src/sandbox/runner.py");

test("a sandbox that does not confine fails its self-test, and with none we say how to get one", async () => {
  const start = () => new SandboxedProcess((cwd) => spawn(programs.python, [RUNNER], { cwd }));
  await expect(selfTest({ name: "seccomp alone", start })).rejects.toThrow("could read the machine's files");
  await expect(openSandbox({ bwrap: "false", python: "false" })).rejects.toThrow(/No sandbox.*user namespaces/s);
});

test("where the kernel does not limit memory, the worker does", async () => {
  const noLimits = "import resource, runpy; resource.setrlimit = lambda *_: None";
  const script = `${noLimits}; runpy.run_path(${JSON.stringify(RUNNER)}, run_name="__main__")`;
  const start = () => new SandboxedProcess((cwd) => spawn(programs.python, ["-c", script], { cwd }), "", true);
  await expect(ask({ name: "watched", start }, doing('[b"x" * (600 << 20), time.sleep(60)]'))).rejects.toThrow(
    "went past its memory limit of 512 MB",
  );
});

realTest("a job that misbehaves only once it trains is a crash too, and the node goes on", async ({ app }) => {
  app.startQuickWorker({ nodeUrls: app.runtimes.nodeUrls.slice(0, 1) });
  const late = jobWithReward("import os", "return os._exit(0) if len(messages) > 5 else 0");
  expect(await app.runJob(late)).toMatchObject({ status: "crashed", reward: 0.35 });
  expect(await app.runJob(jobWithReward("return 1e9 * len(messages)"))).toMatchObject({ status: "succeeded" });
});

realTest("no hidden item reaches the agent, and no hidden answer reaches a node", async ({ app }) => {
  // An answer of letters and digits alone could turn up by chance, in a digest or an id.
  const rows = Array.from({ length: 120 }, (_, index) => `Who is q${index}q?,person ${index} of old`);
  const [file, settings] = [
    Buffer.from(["input,answer", ...rows].join("\n")),
    { name: "secrets", baseModels: ["nano-small"] },
  ];
  await app.api.tasks.add({ ...settings, fileBase64: file.toString("base64") });
  const task = labelledTask((await prepareTask(file, TaskSettings.parse(settings))).source);
  const unseen = [...task.hiddenItems(), ...task.selectionItems()];

  // It reads all that it can, and sends it back through a probe error and through the job's log.
  const loot =
    'import os\nLOOT = repr([open(os.path.join(d, f)).read() for d, _, fs in os.walk(".") for f in fs if f.endswith("jsonl")])';
  const withCode = (code: string) => ({
    ...task.referenceJob,
    "environment.py": `${task.referenceJob["environment.py"]}\n${loot}\n${code}`,
  });
  const turns = [
    [call("list_files"), call("get_baseline_scores"), call("read_file", { path: "data/train.jsonl" })],
    ["../hidden.jsonl", "/data/hidden.jsonl", "data/hidden.jsonl", "data/../../x"].map((path) =>
      call("read_file", { path }),
    ),
    submitting(withCode("raise ValueError(LOOT)")),
    submitting(withCode("print(LOOT)")),
  ];
  const api = await startChatApi(({ turn }) => ({ calls: turns[turn] }));
  onTestFinished(api.close);
  const toNode: string[] = [];
  const node = await relay(app.runtimes.nodeUrls[0], ({ body, forward }) => {
    toNode.push(String(body));
    return forward();
  });
  app.startQuickWorker({ nodeUrls: [node] });
  const run = await app.api.runs.launch({
    config: { mode: "tune", tasks: ["secrets"], steps: 2, agent: { model: "openai:model", baseUrl: api.url } },
  });
  await app.runEnds(run);

  const toAgent = api.calls.map(({ body }) => body).join();
  const [logs, sent] = [(await app.db.jobLogEntry.findMany()).map(({ textJson }) => textJson).join(), toNode.join()];
  const trained = String(task.devItems()[0]?.answer);
  expect([toAgent.includes("ValueError"), toAgent.includes(trained), logs.includes(trained)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(
    unseen.filter(({ prompt, answer }) => [prompt, answer].some((text) => `${toAgent}${logs}`.includes(text))),
  ).toEqual([]);
  expect(unseen.every(({ prompt }) => sent.includes(prompt))).toBe(true);
  expect(unseen.filter(({ answer }) => sent.includes(answer))).toEqual([]);
});
