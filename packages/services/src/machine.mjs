// Plain JavaScript with no dependencies, because it runs before anything is installed.
import { spawnSync } from "node:child_process";

const PYTHON_NAMES = ["python3", "python3.13", "python3.12", "python3.11", "python"];
const DESCRIBE_PYTHON = `
import importlib.util, json, platform, sys
assert sys.version_info >= (3, 11)
print(json.dumps({"path": sys.executable, "version": platform.python_version(),
                  "hasVenv": importlib.util.find_spec("ensurepip") is not None}))`;

/** This machine lacks something. The message says how to get it. */
export class MachineError extends Error {}

export function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new MachineError(`Trainwright needs Node 20.19 or later, and this is ${process.versions.node}.`);
  }
}

export function checkPlatform() {
  if (process.platform !== "linux" && process.platform !== "darwin") {
    const remedy = process.platform === "win32" ? "WSL2" : "a Linux virtual machine";
    throw new MachineError(`The sandbox for the agent's code needs Linux or macOS. Run Trainwright in ${remedy}.`);
  }
}

/** @type {{ path: string, version: string } | undefined} */
let found;

/** Asked once, as a version manager's shim takes a fifth of a second to answer. */
export function findPython() {
  found ??= lookForPython();
  return found;
}

/** @returns {{ path: string, version: string }} */
function lookForPython() {
  const chosen = process.env.TRAINWRIGHT_PYTHON;
  let withoutVenv;
  for (const name of chosen ? [chosen] : PYTHON_NAMES) {
    const { status, stdout } = spawnSync(name, ["-I", "-c", DESCRIBE_PYTHON], { encoding: "utf8" });
    if (status !== 0) continue;
    const python = JSON.parse(stdout);
    if (python.hasVenv) return python;
    withoutVenv = python.path;
  }
  if (withoutVenv) {
    throw new MachineError(`${withoutVenv} cannot make a venv. On Debian or Ubuntu: sudo apt install python3-venv`);
  }
  throw new MachineError(
    chosen
      ? `TRAINWRIGHT_PYTHON is ${chosen}, which is not Python 3.11 or later.`
      : "Trainwright needs Python 3.11 or later. Install it, or set TRAINWRIGHT_PYTHON to its path.",
  );
}
