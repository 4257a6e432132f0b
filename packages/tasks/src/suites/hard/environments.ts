import { readFileSync } from "node:fs";
import { ENVIRONMENT_FILE, type Files } from "@trainwright/core";

/** The web app's bundler takes along only the files that are named in full. */
const FILES = {
  anyRow: new URL("any_row.py", import.meta.url),
  byTable: new URL("by_table.py", import.meta.url),
  pipeline: new URL("pipeline.py", import.meta.url),
  wantedRows: new URL("wanted_rows.py", import.meta.url),
};

/** A solved job's code is the same for every instance, and reads what it must know from a file. */
export function environment(name: keyof typeof FILES, facts?: object): Files {
  return {
    [ENVIRONMENT_FILE]: readFileSync(FILES[name], "utf8"),
    ...(facts && { "facts.json": `${JSON.stringify(facts)}\n` }),
  };
}
