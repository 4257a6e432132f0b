import { expect, onTestFinished } from "vitest";
import { realTest, test } from "../support/app.ts";
import { startChatApi, submitting } from "../support/chat-api.ts";
import { jobWithCode, STAGED_JOB, TASK } from "../support/jobs.ts";

realTest("a job in stages learns its solver's calls by SFT, and GRPO goes on from there", async ({ app }) => {
  app.startWorker();
  const job = await app.runJob(STAGED_JOB);
  expect(job.steps.map(({ metrics }) => metrics.reward === null)).toEqual([...Array(12).fill(true), false, false]);
  expect(job.steps[0]?.samples[0]?.messages.map(({ role }) => role).join()).toBe(
    "system,user,assistant,tool,assistant,tool,assistant",
  );
  expect(job.steps[12]?.metrics.reward).toBeGreaterThan(0.7);
  expect(Number(job.post) - Number(job.pre)).toBeGreaterThan(0.4);
});

realTest("a prompt that is too long for the chosen model is refused by the probe", async ({ app }) => {
  app.startWorker();
  const files = jobWithCode('make_example = lambda rng: {"prompt": "xyz " * 300, "world": {}, "answer": ""}');
  expect(await app.runJob(files)).toMatchObject({
    status: "invalid",
    errors: [expect.stringMatching(/a prompt is \d+ tokens.*the limit for nano-large is 256/)],
  });
});

test("an agent gets the standard brief, and may use SFT only where the run allows it", async ({ app }) => {
  const api = await startChatApi(({ turn }) => (turn === 0 ? { calls: submitting(STAGED_JOB) } : {}));
  onTestFinished(api.close);
  app.startQuickWorker();
  const agent = { model: "openai:model", baseUrl: `${api.url}/v1` };
  async function playedWith(jobMethods: ("sft" | "grpo")[]) {
    const run = await app.launch({ agent, groupSize: 1, jobMethods, episode: { maxAttempts: 1 } });
    await app.runEnds(run);
    const [episode] = await app.api.runs.episodes(run);
    return {
      ...episode,
      text: JSON.stringify(await app.api.episodes.events({ episodeId: String(episode?.episodeId) })),
    };
  }
  const refused = await playedWith([]);
  expect(refused).toMatchObject({ jobStatus: null, text: expect.stringContaining("this run allows only grpo") });
  expect(refused.text).toMatch(new RegExp(`## Task: ${TASK.name}.*nano-large: \\d+K parameters`));
  expect(await playedWith(["sft", "grpo"])).toMatchObject({ jobStatus: "succeeded", learningRate: 1e-4 });
});
