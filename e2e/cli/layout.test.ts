/** The rules of docs/architecture.md that the compiler cannot keep. */
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { ROOT } from "@trainwright/services";
import { expect, test } from "vitest";

/** Each may import only those on a line above its own. */
const LAYERS = [
  ["core"],
  ["db", "queue"],
  ["tasks", "compute"],
  ["harness"],
  ["agents", "nano", "services"],
  ["exports"],
  ["engine"],
  ["api"],
  ["cli", "web", "worker"],
];
const layerOf = (name: string) => LAYERS.findIndex((layer) => layer.includes(name));

const SOURCES = ["apps", "packages"].flatMap((top) =>
  readdirSync(join(ROOT, top))
    .filter((owner) => owner !== "runtime" && !owner.startsWith("."))
    .flatMap((owner) => {
      const folder = join(ROOT, top, owner, "src");
      return readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((name) => /(?<!\.test)\.tsx?$/.test(name) && !name.startsWith("generated"))
        .map((name) => ({
          owner,
          path: relative(ROOT, join(folder, name)),
          text: readFileSync(join(folder, name), "utf8"),
        }));
    }),
);

test("imports point down, go through a package's entry points, and reach the engine only from the worker", () => {
  const wrong = SOURCES.flatMap(({ owner, path, text }) =>
    [...text.matchAll(/(?:from |import\()"(@trainwright\/(\w+)|\.[^"]*)/g)].flatMap(([, target = "", name]) => {
      const isAllowed = name
        ? layerOf(name) < layerOf(owner) && (name !== "engine" || owner === "worker")
        : join(path, "..", target).split("/")[1] === owner;
      return isAllowed ? [] : `${path} imports ${target}`;
    }),
  );
  expect([SOURCES.filter(({ owner }) => layerOf(owner) < 0), wrong]).toEqual([[], []]);
});

test("no file of core's imports itself by way of others, even for a type", () => {
  const importsOf = (path: string) =>
    [...(SOURCES.find((each) => each.path === path)?.text ?? "").matchAll(/from "(\.[^"]*)"/g)].map(([, target = ""]) =>
      join(path, "..", target),
    );
  const inCircles = SOURCES.filter(({ owner, path }) => {
    const reached = new Set(owner === "core" ? importsOf(path) : []);
    for (const each of reached) for (const next of importsOf(each)) reached.add(next);
    return reached.has(path);
  });
  expect(inCircles.map(({ path }) => path)).toEqual([]);
});

test.each([
  ["core does no I/O", /from "node:/, /^(?!packages\/core\/)/],
  [
    "rows are written only in the store, and by backups and migrations",
    /\b(db|tx)\.(\w+\.(create|update|upsert|delete)\w*\(|\$executeRaw)/,
    /^packages\/db\/src\/(store|admin)\//,
  ],
  [
    "a mode's name is tested only in its config and the tables of modes",
    /\bmode [!=]== "/,
    /^packages\/core\/src\/run\/config.ts|\/modes\//,
  ],
  [
    "a provider's name is only in its folder, the config and the presets",
    /["'](runpod|slurm)["']|\bprovider [!=]== "/,
    /\/providers\/|^packages\/core\/src\/run\/(node-settings|presets|modes\/benchmark).ts/,
  ],
  [
    "an agent's name is taken apart in one place",
    /["`](tinker|openai|anthropic|mcp):["$]|\^\(?(tinker|openai)/,
    /core\/src\/run\/agents.ts/,
  ],
])("%s", (_, pattern, allowed) => {
  const found = SOURCES.filter(({ text }) => pattern.test(text)).map(({ path }) => path);
  expect(found.length, "the pattern still finds what it is for").toBeGreaterThan(0);
  expect(found.filter((path) => !allowed.test(path))).toEqual([]);
});
