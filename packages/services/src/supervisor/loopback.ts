import { randomInt } from "node:crypto";
import getPort from "get-port";

export const HOST = "127.0.0.1";
/** A program takes a moment to bind its port, so this one is below those that the kernel hands out meanwhile. */
export const freePort = (): Promise<number> => getPort({ host: HOST, port: randomInt(10_000, 32_768) });

export async function pingHttp(url: string, headers?: Record<string, string>): Promise<void> {
  const response = await fetch(url, { headers });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
}
