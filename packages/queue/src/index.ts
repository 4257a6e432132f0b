import { Redis } from "ioredis";
import { Live } from "./live.ts";
import { type OnError, Queues } from "./queues.ts";

export * from "./live.ts";
export * from "./queues.ts";

export interface Bus {
  queues: Queues;
  live: Live;
  isUp(): Promise<boolean>;
  close(): Promise<void>;
}

export function connectBus(redisUrl: string, onError: OnError): Bus {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: 2 }).on("error", onError);
  const queues = new Queues(connection, onError);
  const live = new Live(connection, onError);
  async function close(): Promise<void> {
    await queues.close();
    live.close();
    connection.disconnect();
  }
  return { queues, live, close, isUp: () => connection.ping().then(Boolean, () => false) };
}

/** Resolves if Redis answers, and rejects with the reason if it does not. */
export async function pingRedis(redisUrl: string): Promise<void> {
  const connection = new Redis(redisUrl, { retryStrategy: () => null });
  try {
    await new Promise((resolve, reject) => {
      connection.on("error", reject).ping().then(resolve, reject);
    });
  } finally {
    connection.disconnect();
  }
}
