import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getArtifact } from "@trainwright/db";
import { RUNTIME } from "@trainwright/services";
import { z } from "zod";
import type { App } from "./app.ts";
import { runtimePython } from "./machine.ts";
import { temporaryFolder } from "./program.ts";

const PINNED = readFileSync(join(RUNTIME, "trainwright_runtime/prime_rl/version.py"), "utf8").match(
  /FINGERPRINT = \((.*), (.*)\)/,
);

/** A venv that passes for the pinned prime-rl, with these shell lines as its programs. */
export async function primeRlVenv(programs: Record<string, string>): Promise<string> {
  const folder = await temporaryFolder();
  mkdirSync(join(folder, "bin"));
  for (const [name, line] of Object.entries({ python: `echo ${PINNED?.[1]} ${PINNED?.[2]}`, ...programs })) {
    writeFileSync(join(folder, "bin", name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  }
  return folder;
}

/** The runtime's own stand-ins for prime-rl and vLLM. What they have "trained" is a new adapter for this model. */
export async function standInPrograms(app: App, baseModel: string): Promise<Record<string, string>> {
  const runtime = app.connect();
  const lora = { rank: 4, alpha: 32, targetModules: ["q_proj"] };
  const made = await runtime.call("POST", "/policy/checkpoints", z.object({ checkpoint: z.string() }), {
    baseModel,
    lora,
    seed: 0,
  });
  const [adapter, python] = [await temporaryFolder(), await runtimePython()];
  for (const [name, digest] of Object.entries(await runtime.exportAdapter(made.checkpoint))) {
    writeFileSync(join(adapter, name), await getArtifact(app.db, digest));
  }
  const settings = `FAKE_REPLY=[1] FAKE_SETTINGS='adapter = "${adapter}"\npid_file = "${adapter}/pid"\n'`;
  const program = (name: string) => `${settings} exec ${python} ${RUNTIME}/tests/fake_prime_rl/${name}.py "$@"`;
  return { rl: program("rl"), vllm: program("vllm") };
}
