/** A chat API that is both an agent which obeys its playbook and that playbook's writer. */
import type { Files } from "@trainwright/core";
import { call, startChatApi, submitting, type Turn } from "./chat-api.ts";

export const LESSONS = { good: "Submit the good job.", harmful: "Give up at once." };

export const adding = (...texts: string[]): Turn => ({
  text: ["Here they are.\n", JSON.stringify({ edits: texts.map((text) => ({ op: "add", text, episodes: [1] })) })],
});

/** Until it is told better, the agent submits the poor job, after up to three refused attempts. */
export async function startLearner(jobs: Record<"poor" | "good", Files>, write: (calls: number) => Turn) {
  const requests: string[] = [];
  let episodes = 0;
  const api = await startChatApi(({ body }) => {
    const { messages, tools } = JSON.parse(body);
    if (!tools?.length) return write(requests.push(messages[0].content));
    const playbook = String(messages[1].content).split("## Your playbook")[1] ?? "";
    if (playbook.includes(LESSONS.harmful)) return { text: ["No."] };
    if (playbook.includes(LESSONS.good)) return { calls: submitting(jobs.good) };
    return { calls: [...Array(episodes++ % 4).fill(call("submit_job")), ...submitting(jobs.poor)] };
  });
  const agent = { model: "openai:model", baseUrl: api.url, inputPriceUsdPerMillion: 1, outputPriceUsdPerMillion: 1 };
  return { ...api, requests, agent };
}
