import { messageOf } from "@trainwright/core";
import { type Db, getArtifact, putArtifact } from "@trainwright/db";
import { z } from "zod";

/** The runtime would answer the same if it were asked again. */
export class RuntimeRefusal extends Error {
  override name = "RuntimeRefusal";
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, code: string): boolean {
  return error instanceof RuntimeRefusal && error.code === code;
}

const Refusal = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
/** A restart or an eviction causes these, so trying again does help. */
const PASSING_CODES = ["unknown_job"];

/** One runtime's HTTP service. Weights travel between its cache and the artifact store by digest. */
export class RuntimeClient {
  constructor(
    readonly url: string,
    private readonly token: string,
    private readonly db: Db,
    readonly signal?: AbortSignal,
  ) {}

  async call<T>(method: string, path: string, reply: z.ZodType<T>, body?: object): Promise<T> {
    const response = await this.send(method, path, body && JSON.stringify(body));
    return reply.parse(await response.json());
  }

  async revisionOf(model: string): Promise<string> {
    const path = `/models/${encodeURIComponent(model)}`;
    return (await this.call("GET", path, z.object({ revision: z.string() }))).revision;
  }

  chatEndpoint(model: string, weightsDigest?: string) {
    return {
      baseUrl: `${this.url}/v1`,
      apiKey: this.token,
      model: weightsDigest ? `${model}@${weightsDigest}` : model,
    };
  }

  /** Copies weights that the runtime has just made into the artifact store. */
  async storeWeights(digest: string): Promise<void> {
    const response = await this.send("GET", `/weights/${digest}`).catch((error: unknown) => {
      throw isRefusal(error, "weights_missing") ? new Error(messageOf(error)) : error;
    });
    const stored = await putArtifact(this.db, new Uint8Array(await response.arrayBuffer()));
    if (stored !== digest) throw new Error(`${this.url} sent damaged weights for ${digest}`);
  }

  /** Runs `work`, and runs it again with the weights uploaded if the runtime's cache had dropped them. */
  async withWeights<T>(digest: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      // By code, not by class: the eval reaches the runtime through another client.
      if (!(error instanceof Error && "code" in error && error.code === "weights_missing")) throw error;
      await (await this.send("POST", "/weights", await getArtifact(this.db, digest))).arrayBuffer();
      return work();
    }
  }

  private async send(method: string, path: string, body?: string | Buffer<ArrayBuffer>): Promise<Response> {
    const type = typeof body === "string" ? "application/json" : "application/octet-stream";
    const headers = { authorization: `Bearer ${this.token}`, "content-type": type };
    // A signal of its own, or every request would leave a listener on the caller's.
    const signal = this.signal && AbortSignal.any([this.signal]);
    const response = await fetch(this.url + path, { method, headers, body, signal }).catch((error: Error) => {
      this.signal?.throwIfAborted();
      throw new Error(`The runtime at ${this.url} did not answer: ${messageOf(error.cause ?? error)}`);
    });
    if (response.ok) return response;

    const refusal = Refusal.safeParse(await response.json().catch(() => null)).data?.error;
    if (refusal && !PASSING_CODES.includes(refusal.code)) throw new RuntimeRefusal(refusal.code, refusal.message);
    throw new Error(refusal?.message ?? `The runtime at ${this.url} answered ${response.status} to ${method} ${path}`);
  }
}
