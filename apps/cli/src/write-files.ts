import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, messageOf } from "@trainwright/core";
import { readBytes } from "./read-files.ts";

/** Returns the paths. Unless forced, it writes nothing if that would change a file that is there. */
export function writeFiles(folder: string, files: Record<string, string | Buffer>, force = false): string[] {
  const entries = Object.entries(files).map(([name, content]) => ({
    path: join(folder, name),
    bytes: Buffer.from(content),
  }));
  const taken = !force && entries.find(({ path, bytes }) => existsSync(path) && !readBytes(path).equals(bytes));
  if (taken) throw new InputError(`${taken.path} already exists. Choose another place, or add --force to replace it.`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const { path, bytes } of entries) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, bytes);
    }
  } catch (error) {
    throw new InputError(`${folder} cannot be written to: ${messageOf(error)}`);
  }
  return entries.map(({ path }) => path);
}
