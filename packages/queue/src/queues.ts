/** Queue messages carry one id, and may arrive twice or never: the sweep rebuilds them from Postgres. */
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { z } from "zod";

/** Each queue, and what its id names. */
export const QUEUES = {
  prepareRun: "run",
  advanceRun: "run",
  updateAgent: "run",
  playEpisode: "episode",
  trainJob: "job",
  runEval: "eval",
  tryModel: "trial",
  answer: "request",
  bootNode: "node",
  reconcilePods: "pool",
  report: "run",
  track: "tracking",
  diagnose: "run",
  discard: "checkpoint",
  copyAdapter: "checkpoint",
} as const;
export type QueueName = keyof typeof QUEUES;

const Payload = z.object({ id: z.string() });
type Payload = z.infer<typeof Payload>;

export type OnError = (error: unknown) => void;

export class Queues {
  private readonly opened = new Map<QueueName, Queue<Payload>>();

  constructor(
    private readonly connection: Redis,
    private readonly onError: OnError,
  ) {}

  get(name: QueueName): Queue<Payload> {
    const queue =
      this.opened.get(name) ?? new Queue<Payload>(name, { connection: this.connection }).on("error", this.onError);
    this.opened.set(name, queue);
    return queue;
  }

  /** Never throws: the work is already in Postgres, where the sweep will find it. */
  async enqueue(name: QueueName, ...ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const messages = ids.map((id) => ({
      name,
      data: { id },
      // A message sent while its twin is being handled waits for it, as the handler may have read too early.
      opts: { deduplication: { id, keepLastIfActive: true }, removeOnComplete: true, removeOnFail: true },
    }));
    await this.get(name).addBulk(messages).catch(this.onError);
  }

  async close(): Promise<void> {
    await Promise.all([...this.opened.values()].map((queue) => queue.close()));
  }
}

export interface Consumer {
  name: QueueName;
  concurrency: number;
  handle(id: string): Promise<void>;
}

/** Returns the function that stops consuming, once the handlers in flight have returned. */
export function consume(
  redisUrl: string,
  consumers: Consumer[],
  onError: (error: unknown, queue?: QueueName) => void,
): () => Promise<void> {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null }).on("error", onError);
  const workers = consumers.map(({ name, concurrency, handle }) =>
    new Worker(name, (message) => handle(Payload.parse(message.data).id), {
      connection,
      concurrency,
      lockDuration: 15_000,
      stalledInterval: 5000,
    })
      .on("error", (error) => onError(error, name))
      .on("failed", (_, error) => onError(error, name)),
  );
  return async () => {
    await Promise.all(workers.map((worker) => worker.close()));
    connection.disconnect();
  };
}
