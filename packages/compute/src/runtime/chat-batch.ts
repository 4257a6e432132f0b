/** An eval is hundreds of small turns. A request for each would cost more CPU than a small model does. */
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { z } from "zod";

const Line = z.object({ index: z.int(), status: z.int(), body: z.unknown() });

interface Asked {
  request: object;
  resolve(completion: unknown): void;
  reject(error: unknown): void;
}

export interface BatchRoute {
  post(requests: object[]): Promise<Readable>;
  /** The error for a line whose status is not 200. */
  refused(status: number, body: unknown): Error;
  /** The error for a reply that ends before its last line. */
  cutShort(cause: unknown): unknown;
}

/** A chat endpoint that sends together what it is asked in one turn of the event loop. */
export function batchedEndpoint(route: BatchRoute): (request: object) => Promise<unknown> {
  const unsent: Asked[] = [];

  async function send(batch: Asked[]): Promise<void> {
    const input = await route.post(batch.map(({ request }) => request));
    let unanswered = batch.length;
    try {
      for await (const line of createInterface({ input })) {
        const { index, status, body } = Line.parse(JSON.parse(line));
        if (status === 200) batch[index]?.resolve(body);
        else batch[index]?.reject(route.refused(status, body));
        unanswered--;
      }
    } catch (error) {
      throw route.cutShort(error);
    }
    if (unanswered > 0) throw route.cutShort("its reply ended early");
  }

  function flush(): void {
    const batch = unsent.splice(0);
    send(batch).catch((error: unknown) => {
      for (const { reject } of batch) reject(error);
    });
  }

  return (request) =>
    new Promise((resolve, reject) => {
      if (unsent.push({ request, resolve, reject }) === 1) setImmediate(flush);
    });
}
