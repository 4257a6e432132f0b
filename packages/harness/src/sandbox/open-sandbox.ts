import { ENVIRONMENT_FILE, InputError, messageOf } from "@trainwright/core";
import { SIZES } from "@trainwright/tasks";
import { bubblewrap, type Sandbox, type SandboxPrograms } from "./bubblewrap.ts";
import { withJobEnvironment } from "./job-environment.ts";

const REMEDY = `The agent's code only ever runs in a sandbox, which needs Linux or WSL2 with user namespaces.
- On Ubuntu 24.04 or later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
- In Docker: add --security-opt seccomp=unconfined --security-opt apparmor=unconfined
- On macOS: use a Linux virtual machine`;

const SELF_TEST = `
import os
def make_example(rng):
    try:
        if os.fork() == 0:
            os._exit(0)
        return {"prompt": "it can start processes"}
    except OSError:
        return {"prompt": "it can see the machine's files" if os.path.exists("/etc/passwd") else "confined"}
reward = make_example
`;

/** A sandbox that has just been seen to work. Refuses, saying how to get one, when there is none. */
export async function openSandbox(programs: SandboxPrograms): Promise<Sandbox> {
  try {
    const sandbox = await bubblewrap(programs);
    const task = { tools: [], files: {}, limits: SIZES.nano.limits };
    const job = { task, files: { [ENVIRONMENT_FILE]: SELF_TEST }, seed: 0 };
    const { results } = await withJobEnvironment(sandbox, job, (ask) => ask([{ op: "prompt", example: 0 }], 60));
    if (results[0] !== "confined") throw new Error(`the self-test found that ${results[0]}`);
    return sandbox;
  } catch (error) {
    throw noSandbox(messageOf(error));
  }
}

export function noSandbox(cause: string): InputError {
  return new InputError(`No sandbox is available: ${cause}\n${REMEDY}`);
}
