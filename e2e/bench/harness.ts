import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createCaller } from "@trainwright/api";
import { sum } from "@trainwright/core";
import { connectDb } from "@trainwright/db";
import { connectBus } from "@trainwright/queue";
import type { ServiceName } from "@trainwright/services";
import { startServices } from "../support/home.ts";

export const rounded = (value: number, digits = 0): number => Number(value.toFixed(digits));

export function p95(values: number[]): number {
  return Number(values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1]);
}

export const median = (values: number[]): number => Number(values.toSorted((a, b) => a - b)[values.length >> 1]);

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** On a virtual machine, the host's other guests slow a benchmark in a way that nothing inside it shows. */
export function watchStolenShare(): () => number {
  function ticks() {
    const [user = 0, nice = 0, system = 0, , , irq = 0, softIrq = 0, stolen = 0] = existsSync("/proc/stat")
      ? readFileSync("/proc/stat", "utf8").split(/\s+/, 9).slice(1).map(Number)
      : [];
    return { stolen, wanted: sum([user, nice, system, irq, softIrq, stolen]) };
  }
  const before = ticks();
  return () => {
    const { stolen, wanted } = ticks();
    return rounded((stolen - before.stolen) / (wanted - before.wanted || 1), 2);
  };
}

async function connect(names: ServiceName[], nodes?: number) {
  const services = await startServices(names, nodes);
  const [db, bus] = [connectDb(services.addresses.databaseUrl), connectBus(services.addresses.redisUrl, () => {})];
  return { ...services, db, bus, api: createCaller({ db, bus }) };
}
export type Stack = Awaited<ReturnType<typeof connect>>;

/** Real services, in a new home. */
export async function withStack<T>(
  names: ServiceName[],
  work: (stack: Stack) => Promise<T>,
  nodes?: number,
): Promise<T> {
  const stack = await connect(names, nodes);
  try {
    return await work(stack);
  } finally {
    await stack.bus.close();
    await stack.db.$disconnect();
    await stack.stop();
  }
}

/** The most memory that a service, such as "web" or "node-1", has held since it started. */
export function peakMegabytes({ folder }: Stack, service: string): number {
  const status = readFileSync(`/proc/${readFileSync(join(folder, `logs/${service}.pid`))}/status`, "utf8");
  return rounded((Number(status.match(/VmHWM:\s+(\d+)/)?.[1]) * 1024) / 1e6);
}
