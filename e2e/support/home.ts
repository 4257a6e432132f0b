import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Addresses, ServiceName } from "@trainwright/services";
import { freePort, holdServices, keyedSettings, readEnv } from "@trainwright/services";

export interface TemporaryHome {
  folder: string;
  /** Settings that keep a command away from the developer's own data, whatever .env says. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

export async function temporaryHome(): Promise<TemporaryHome> {
  const folder = await mkdtemp(join(tmpdir(), "trainwright-test-"));
  const noKeys = keyedSettings(readEnv());
  const env = {
    TRAINWRIGHT_HOME: folder,
    DATABASE_URL: "",
    REDIS_URL: "",
    // Two homes that start together would both find port 3000 free.
    PORT: String(await freePort()),
    TRAINWRIGHT_HOST: "",
    TRAINWRIGHT_DEVICE: "cpu",
    ...noKeys,
  };
  return { folder, env, remove: () => rm(folder, { recursive: true, force: true }) };
}

/** Real services with no data yet, and the same number of nodes on any machine. */
export async function startServices(
  names: ServiceName[],
  nodes = 2,
): Promise<{ addresses: Addresses; folder: string; env: Record<string, string>; stop(): Promise<void> }> {
  const home = await temporaryHome();
  const env = { ...home.env, TRAINWRIGHT_NODES: String(nodes) };
  const { addresses, release } = await holdServices(readEnv(env), names);
  return { addresses, folder: home.folder, env, stop: () => release().then(home.remove) };
}
