import { createHash } from "node:crypto";
import type { Tx } from "./client.ts";

const CHUNK_BYTES = 4 << 20;

export function digestOf(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex");
}

/** Stores bytes under their SHA-256. The artifact's row comes last, so a half-stored one is never seen. */
export async function putArtifact(db: Tx, bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const chunkDigests: string[] = [];
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const data = bytes.subarray(start, start + CHUNK_BYTES);
    const digest = digestOf(data);
    await db.chunk.createMany({ data: { digest, data }, skipDuplicates: true });
    chunkDigests.push(digest);
  }
  const digest = digestOf(bytes);
  await db.artifact.createMany({ data: { digest, chunkDigests }, skipDuplicates: true });
  return digest;
}

export async function getArtifact(db: Tx, digest: string): Promise<Buffer<ArrayBuffer>> {
  const { chunkDigests } = await db.artifact.findUniqueOrThrow({ where: { digest } });
  const chunks: Uint8Array[] = [];
  for (const chunkDigest of chunkDigests) {
    chunks.push((await db.chunk.findUniqueOrThrow({ where: { digest: chunkDigest } })).data);
  }
  const bytes = Buffer.concat(chunks);
  if (digestOf(bytes) !== digest) throw new Error(`Artifact ${digest} is damaged: its bytes do not match its digest`);
  return bytes;
}
