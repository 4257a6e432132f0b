// An installed package may be read-only, and the tools do not compile what lies under node_modules.
// So it runs from a copy in the cache, which sets itself up as a clone does.
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL("../../..", import.meta.url));
// npm packs no .gitignore, and without one turbo would count the build's own output as a change.
const IGNORED = ["node_modules", ".next", ".turbo", "next-env.d.ts", "__pycache__", "generated"];

/** The folder to run from. */
export function workingCopy() {
  if (!SOURCE.includes("/node_modules/")) return SOURCE;
  const hash = createHash("sha256");
  const entries = readdirSync(SOURCE, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of entries.map((entry) => join(entry.parentPath, entry.name)).sort()) {
    hash.update(relative(SOURCE, path)).update(readFileSync(path));
  }
  const cache =
    process.env.TRAINWRIGHT_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "trainwright");
  const copy = join(cache, `app-${hash.digest("hex").slice(0, 12)}`);
  if (existsSync(copy)) return copy;

  mkdirSync(dirname(copy), { recursive: true });
  const partial = mkdtempSync(`${copy}.`);
  cpSync(SOURCE, partial, { recursive: true });
  writeFileSync(join(partial, ".gitignore"), IGNORED.join("\n"));
  // npm packs the lock file only under its other name, which turbo does not read. A clone has a link.
  renameSync(join(partial, "npm-shrinkwrap.json"), join(partial, "package-lock.json"));
  try {
    renameSync(partial, copy);
  } catch {
    // Another command has just made it.
    rmSync(partial, { recursive: true });
  }
  return copy;
}
