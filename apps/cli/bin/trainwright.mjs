#!/usr/bin/env node
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bootstrap, ROOT } from "./bootstrap.mjs";

const settings = join(ROOT, ".env");
if (existsSync(settings)) process.loadEnvFile?.(settings);
await bootstrap("apps/cli/src/main.ts", { checkMachine: process.argv[2] === "up" });
