// Compiling TypeScript at each start costs a command over a second, and a service 100 MB. So each program is bundled
// once, and again whenever one of its sources has changed. This is plain JavaScript, as nothing has compiled it.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const FOLDER = join(ROOT, "node_modules/.cache/trainwright");
const OTHER_SOURCES = ["package-lock.json", "tsconfig.json", "packages/services/src/compiled.mjs"];
/** These hold native code, or look for files beside their own. */
const UNBUNDLED = ["esbuild", "ssh2", "pino", "msgpackr-extract", "pg-native"];
const REQUIRE = `import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);`;

/** @typedef {{ root: string, program: string, changedAt: Record<string, number | undefined> }} Bundle */

const changedAt = (/** @type {string} */ source) => statSync(join(ROOT, source), { throwIfNoEntry: false })?.mtimeMs;

/** Renamed into place, as another command may be loading it. */
function writeWhole(/** @type {string} */ path, /** @type {string | Uint8Array} */ content) {
  writeFileSync(`${path}.${process.pid}`, content);
  renameSync(`${path}.${process.pid}`, path);
}

/** @returns {Promise<Bundle>} */
async function bundle(/** @type {string} */ entry) {
  const esbuild = await import("esbuild");
  const times = Object.fromEntries(OTHER_SOURCES.map((source) => [source, changedAt(source)]));
  /** @param {{ path: string }} source @returns {import("esbuild").OnLoadResult | undefined} */
  function load({ path }) {
    if (path.includes("node_modules", ROOT.length)) return undefined;
    times[path.slice(ROOT.length)] = changedAt(path.slice(ROOT.length));
    // Our modules find their Python and shell files by their own place.
    const contents = readFileSync(path, "utf8").replaceAll(
      /\bimport\.meta\.url\b/g,
      JSON.stringify(pathToFileURL(path)),
    );
    return { contents, loader: "default" };
  }
  const { outputFiles } = await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: { program: entry },
    outdir: FOLDER,
    // Named by their content, so that a running program still finds the parts that it has yet to load.
    entryNames: "[name]-[hash]",
    outExtension: { ".js": ".mjs" },
    // A process keeps its whole source in memory. Names stay, and lines stay short, for the sake of stack traces.
    minifyWhitespace: true,
    lineLimit: 120,
    legalComments: "none",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    external: UNBUNDLED,
    banner: { js: REQUIRE },
    plugins: [{ name: "sources", setup: (build) => build.onLoad({ filter: /\.(ts|mjs|json)$/ }, load) }],
    logLevel: "error",
    write: false,
  });
  await esbuild.stop();
  mkdirSync(FOLDER, { recursive: true });
  for (const { path, contents } of outputFiles) writeWhole(path, contents);
  const program = String(outputFiles.find(({ path }) => basename(path).startsWith("program-"))?.path);
  return { root: ROOT, program, changedAt: times };
}

/** Returns the path of its bundle. @param {string} entry A TypeScript file, relative to the repository. */
export async function compile(entry) {
  const record = join(FOLDER, `${entry.replaceAll("/", "-")}.json`);
  /** @type {Bundle | undefined} */
  let last = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : undefined;
  if (last?.root !== ROOT || Object.entries(last.changedAt).some(([source, time]) => changedAt(source) !== time)) {
    last = await bundle(entry);
    writeWhole(record, JSON.stringify(last));
  }
  return last.program;
}

export async function runCompiled(/** @type {string} */ entry) {
  await import(pathToFileURL(await compile(entry)).href);
}
