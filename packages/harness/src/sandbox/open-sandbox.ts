import { fileURLToPath } from "node:url";
import { ENVIRONMENT_FILE, InputError, messageOf } from "@trainwright/core";
import { SIZES } from "@trainwright/tasks";
import { withJobEnvironment } from "./job-environment.ts";
import { pythonFiles } from "./python-files.ts";
import { bubblewrap, landlock, type Sandbox, type SandboxPrograms, seatbelt } from "./sandboxes.ts";

const REMEDY = `The agent's code only ever runs in a sandbox. On Linux or WSL2 that needs user namespaces, or Landlock (Linux 5.13).
- In Docker: use version 23 or later, or add --security-opt seccomp=unconfined
- On macOS, if Seatbelt fails: use a Linux virtual machine`;

/** Each is tried on something that is ours: this file, and a socket that is bound and never connected. */
const SELF_TEST = `
import os, socket
ESCAPES = {
    "start a process": lambda: os.fork() or os._exit(0),
    "read the machine's files": lambda: open(${JSON.stringify(fileURLToPath(import.meta.url))}),
    "write a file": lambda: open("new", "w"),
    "open a socket": lambda: socket.socket().bind(("127.0.0.1", 0)),
}
def succeeds(escape):
    try:
        escape()
        return True
    except OSError:
        return False
def make_example(rng):
    return {"prompt": ", ".join(name for name, escape in ESCAPES.items() if succeeds(escape))}
reward = make_example
`;

export async function selfTest(sandbox: Sandbox): Promise<Sandbox> {
  const task = { tools: [], files: {}, limits: SIZES.nano.limits };
  const job = { task, files: { [ENVIRONMENT_FILE]: SELF_TEST }, seed: 0 };
  const { results } = await withJobEnvironment(sandbox, job, (ask) => ask([{ op: "prompt", example: 0 }], 60));
  if (results[0] !== "") throw new Error(`the self-test could ${results[0]}`);
  return sandbox;
}

/** The first sandbox that is seen to work. Refuses, saying how to get one, when there is none. */
export async function openSandbox({ bwrap, python }: SandboxPrograms): Promise<Sandbox> {
  const refusal = (causes: string[]) => new InputError(`No sandbox is available.\n${causes.join("\n")}\n${REMEDY}`);
  const files = await pythonFiles(python).catch((error: unknown) => Promise.reject(refusal([messageOf(error)])));
  const causes: string[] = [];
  for (const sandbox of process.platform === "darwin"
    ? [seatbelt(files)]
    : [bubblewrap(bwrap, files), landlock(files)]) {
    const passed = await selfTest(sandbox).catch(
      (error: unknown) => void causes.push(`${sandbox.name}: ${messageOf(error)}`),
    );
    if (passed) return passed;
  }
  throw refusal(causes);
}
