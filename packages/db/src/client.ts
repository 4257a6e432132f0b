import { setFlagsFromString } from "node:v8";
import { PrismaPg } from "@prisma/adapter-pg";
import { type Prisma, PrismaClient } from "./generated/client.ts";

export type Db = PrismaClient;
/** The client, or a transaction on it. */
export type Tx = Prisma.TransactionClient;

// Prisma's WebAssembly runs once for each shape of query, and optimising it would cost each process most of a second.
setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");

export function connectDb(connectionString: string, adapterOptions?: ConstructorParameters<typeof PrismaPg>[1]): Db {
  // UTC, because the adapter sends and reads times without their zone. No JIT, as compiling outlasts our queries.
  const adapter = new PrismaPg({ connectionString, options: "-c TimeZone=UTC -c jit=off" }, adapterOptions);
  // The other formats of error take a stack trace at every query.
  return new PrismaClient({
    adapter,
    errorFormat: "minimal",
    transactionOptions: { maxWait: 60_000, timeout: 60_000 },
  });
}

/** The database's time, so that workers' clocks need not agree. */
export async function dbNow(db: Tx): Promise<Date> {
  const [{ now }] = await db.$queryRaw<[{ now: Date }]>`SELECT clock_timestamp() AS now`;
  return now;
}

/** An error message that a text column accepts. */
export function storableText(text: string): string {
  return text.slice(0, 2000).replace(/[\0\p{Cs}]/gu, "\uFFFD");
}

export function isDbUp(db: Db): Promise<boolean> {
  return db.$queryRaw`SELECT 1`.then(Boolean, () => false);
}
