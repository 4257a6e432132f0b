/** Only a worker holds the keys and reaches the nodes, so some questions go to one. */
import { InputError, type Question } from "@trainwright/core";
import type { Context } from "./trpc.ts";

/** Undefined if no worker answers in time. */
export async function askWorker<T>(
  { db, bus }: Context,
  question: Question,
  timeoutMs: number,
): Promise<T | undefined> {
  if ((await bus.queues.get("answer").getWorkersCount()) === 0) return undefined;
  const { id } = await db.question.create({ data: { inputJson: JSON.stringify(question) } });
  try {
    await bus.queues.enqueue("answer", id);
    for await (const _ of bus.live.watch([`question:${id}`], AbortSignal.timeout(timeoutMs))) {
      const { resultJson } = await db.question.findUniqueOrThrow({ where: { id } });
      const result: { value: T } | { error: string } | null = JSON.parse(resultJson ?? "null");
      if (result && "error" in result) throw new InputError(result.error);
      if (result) return result.value;
    }
    return undefined;
  } finally {
    await db.question.delete({ where: { id } });
  }
}
