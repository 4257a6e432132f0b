/** The user's own nodes: SSH hosts, and runtimes at a URL. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { newPrivateKey, publicKeyOf } from "@trainwright/compute/ssh-key";
import { expect, onTestFinished } from "vitest";
import type { App } from "../support/app.ts";
import { realTest, ssh, test, warmPython } from "../support/cloud.ts";
import { jobWithSettings, TASK } from "../support/jobs.ts";
import { startSshHost } from "../support/machine.ts";

const onlyNode = async (app: App) => (await app.api.compute.get()).nodes[0];

async function host(privateKey = ssh.privateKey, port?: number) {
  const machine = await startSshHost(publicKeyOf(privateKey), port);
  onTestFinished(machine.kill);
  return { ...machine, name: `pod@127.0.0.1:${machine.port}/cpu` };
}

realTest(
  "an SSH host gets the runtime and trains at the user's price, and another in its place is refused",
  async ({ app }) => {
    const first = await host();
    app.startQuickWorker({ nodeUrls: [], pool: { ssh: { ...ssh, hosts: [first.name] }, timing: { lost: 1 } } });
    await expect.poll(() => onlyNode(app)).toMatchObject({ provider: "ssh", status: "idle", priceUsdPerHour: null });
    expect(readdirSync(join(first.home, ".trainwright-node")).join()).toMatch(/runtime-[\da-f]{12}/);

    const nodeId = String((await onlyNode(app))?.id);
    await app.api.compute.setPrice({ nodeId, usdPerHour: 3600 });
    await expect.poll(() => onlyNode(app)).toMatchObject({ priceUsdPerHour: 3600 });
    const { jobId, status } = await app.runJob(jobWithSettings("max_turns = 1"));
    const entry = await app.db.ledgerEntry.findFirstOrThrow({ where: { jobId } });
    expect([status, entry.costUsd]).toEqual(["succeeded", expect.closeTo(Number(entry.seconds))]);

    await first.kill();
    await host(newPrivateKey(), first.port);
    await expect.poll(async () => (await onlyNode(app))?.problem).toContain("Its host key is now");
    await app.api.compute.forget({ nodeId });
    await expect.poll(async () => (await onlyNode(app))?.problem).toContain("refused the key");
  },
);

realTest("a host on which the runtime does not start says why", async ({ app }) => {
  const { name } = await host();
  app.startWorker({
    nodeUrls: [],
    pool: { ssh: { ...ssh, python: await warmPython(), hosts: [name.replace("cpu", "cuda:7")] } },
  });
  await expect.poll(async () => (await onlyNode(app))?.problem).toMatch(/The runtime did not start.*cuda:7/s);
});

test("a runtime at a URL joins the pool only with its token, and prime-rl's jobs wait for a node that has it", async ({
  app,
}) => {
  const urls = app.runtimes.nodeUrls.slice(0, 1);
  const stop = app.startWorker({ nodeUrls: [], pool: { remote: { urls, token: "wrong" } } });
  await expect
    .poll(() => onlyNode(app))
    .toMatchObject({ status: "down", problem: expect.stringContaining("refused this token") });
  await stop();

  app.startWorker({ nodeUrls: [], pool: { remote: { urls } } });
  const waiting = await app.api.jobs.submit({ task: TASK.name, files: TASK.referenceJob, trainer: "prime-rl" });
  expect(await app.runJob({ "job.toml": "" })).toMatchObject({ status: "invalid" });
  expect(await app.api.jobs.get(waiting)).toMatchObject({ status: "queued" });
  expect((await app.api.compute.get()).queue.jobsWaiting).toBe(1);
});
