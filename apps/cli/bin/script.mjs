// node script.mjs FILE.ts [ARGUMENTS]: runs one of the repository's scripts, on a fresh clone too.
import { bootstrap } from "./bootstrap.mjs";

const [entry = ""] = process.argv.splice(2, 1);
await bootstrap(entry, { checkMachine: true });
