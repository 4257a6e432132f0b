#!/usr/bin/env node
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { workingCopy } from "./working-copy.mjs";

const root = workingCopy();
const load = (/** @type {string} */ file) => existsSync(file) && process.loadEnvFile?.(file);
load(join(root, ".env"));
load(join(process.env.TRAINWRIGHT_HOME || join(homedir(), ".trainwright"), ".env"));
const { bootstrap } = await import(pathToFileURL(join(root, "apps/cli/bin/bootstrap.mjs")).href);
await bootstrap("apps/cli/src/main.ts", { checkMachine: process.argv[2] === "up" });
