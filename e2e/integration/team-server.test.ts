import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "../../apps/cli/src/paths.ts";
import { addresses, test } from "../support/app.ts";
import { startWorkerProcess } from "../support/workers.ts";

test("workers that share no folder finish each other's work, on outside Postgres and Redis, as in a container", async ({
  app,
}) => {
  const settings = {
    DATABASE_URL: app.databaseUrl,
    REDIS_URL: addresses.redisUrl,
    RUNTIME_TOKEN: addresses.runtimeToken,
    POLICY_URL: addresses.policyUrl,
    NODE_URLS: addresses.nodeUrls.join(),
    SANDBOX_BWRAP: "absent",
  };
  const [first, second] = await Promise.all([startWorkerProcess(settings), startWorkerProcess(settings)]);
  onTestFinished(second.stop);
  const run = await app.launch({ seed: 3, groupSize: 3 });
  await expect.poll(() => app.db.jobStep.count()).toBeGreaterThan(0);
  await first.stop();
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 3, post: expect.any(Number) }]);
  expect(readFileSync(second.log, "utf8")).toContain("Landlock and seccomp");
});

test(".env.example lists every setting that the CLI or a worker reads", () => {
  const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
  const names = ["apps/cli/src/env.ts", "apps/worker/src/env.ts"].flatMap(
    (path) => read(path).match(/(?<=^ {2})[A-Z_]+(?=:)/gm) ?? [],
  );
  const notForUsers = ["PATH", "TRAINWRIGHT_DEV"];
  expect(names.length).toBeGreaterThan(30);
  expect(names.filter((name) => !notForUsers.includes(name) && !read(".env.example").includes(`${name}=`))).toEqual([]);
});
