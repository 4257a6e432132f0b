import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "@trainwright/services";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/app.ts";
import { cableTo } from "../support/cable.ts";
import { relay } from "../support/relay.ts";
import { RUNTIME_TOKEN } from "../support/runtimes.ts";
import { startWorkerProcess } from "../support/workers.ts";

test("workers that share no folder finish each other's work, on outside Postgres and Redis, as in a container", async ({
  app,
}) => {
  let isHeld = true;
  const node = await relay(app.runtimes.nodeUrls[0], async ({ path, forward }) =>
    isHeld && path.includes("replies") && (await app.db.jobStep.count()) > 0 ? new Promise(() => {}) : forward(),
  );
  const settings = {
    DATABASE_URL: app.databaseUrl,
    REDIS_URL: app.redisUrl,
    RUNTIME_TOKEN,
    POLICY_URL: app.runtimes.policyUrl,
    NODE_URLS: node,
    SANDBOX_BWRAP: "absent",
  };
  const first = await startWorkerProcess(settings);
  const run = await app.launch({ seed: 3, groupSize: 3 });
  await expect.poll(() => app.db.jobStep.count()).toBeGreaterThan(0);
  const second = await startWorkerProcess(settings);
  onTestFinished(async () => void (await second.stop()));
  await first.stop();
  isHeld = false;
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 3, post: expect.any(Number) }]);
  expect(readFileSync(second.log, "utf8")).toContain("Landlock and seccomp");
});

test("a worker stops when it is told to, even with Redis gone", async ({ app }) => {
  const [redis, cable] = [new URL(app.redisUrl), await cableTo(app.redisUrl)];
  redis.port = new URL(cable.url).port;
  const settings = { DATABASE_URL: app.databaseUrl, RUNTIME_TOKEN: "-", POLICY_URL: app.runtimes.policyUrl };
  const worker = await startWorkerProcess({ ...settings, REDIS_URL: redis.href });
  cable.unplug();
  await expect.poll(() => readFileSync(worker.log, "utf8")).toContain("ECONNREFUSED");
  expect(await worker.stop()).toEqual({ wasKilled: false });
});

test(".env.example lists every setting that the CLI or a worker reads", () => {
  const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
  const names = ["packages/services/src/env.ts", "apps/worker/src/env.ts"].flatMap(
    (path) => read(path).match(/(?<=^ {2})[A-Z_]+(?=:)/gm) ?? [],
  );
  const notForUsers = ["PATH", "TRAINWRIGHT_DEV"];
  expect(names.length).toBeGreaterThan(30);
  expect(names.filter((name) => !notForUsers.includes(name) && !read(".env.example").includes(`${name}=`))).toEqual([]);
});
