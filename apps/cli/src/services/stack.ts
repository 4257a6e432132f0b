/** How each service starts. */
import { existsSync, statSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "@trainwright/core";
import { migrate, withPg } from "@trainwright/db/migrate";
import type { SandboxPrograms } from "@trainwright/harness";
import { pingRedis } from "@trainwright/queue";
import getPort, { portNumbers } from "get-port";
import { type Env, keyedSettings, TinkerSettings, WorkerSettings } from "../env.ts";
import { MIGRATIONS, packageProgram, ROOT, RUNTIME, typescriptCommand, WEB } from "../paths.ts";
import { type Command, runProgram, succeeds } from "../run-program.ts";
import type { DaemonSpec } from "./daemon.ts";
import { nodeDevices } from "./devices.ts";
import { newSecret, postgresDataFolder, postgresPassword, sshKeyFile } from "./home.ts";

const HOST = "127.0.0.1";
const NOBODY = 65_534;
const DEFAULT_WEB_PORT = 3000;
const freePort = () => getPort({ host: HOST });

/** In starting order. `worker` needs `data` and `runtimes`; `web` needs `data`. */
export const SERVICES = ["data", "runtimes", "worker", "web"] as const;
export type ServiceName = (typeof SERVICES)[number];

export interface Programs {
  postgresFolder: string;
  redis: string;
  python: string;
  tinkerPython?: string;
  sandbox: SandboxPrograms;
}

export interface Addresses {
  databaseUrl: string;
  redisUrl: string;
  runtimeToken: string;
  policyUrl: string;
  tinkerUrl?: string;
  nodeUrls: string[];
  webUrl: string;
}

export interface StartContext {
  env: Env;
  /** Both hold what this service needs, and perhaps no more. */
  programs: Programs;
  addresses: Addresses;
  run(spec: Omit<DaemonSpec, "log">): Promise<void>;
}

export const STARTERS: Record<ServiceName, (context: StartContext) => Promise<Partial<Addresses>>> = {
  data: startData,
  runtimes: startRuntimes,
  worker: startWorkers,
  web: startWeb,
};

const pingPostgres = (url: string) => withPg(url, (client) => client.query("SELECT 1"));

async function pingHttp(url: string, headers?: Record<string, string>): Promise<void> {
  const response = await fetch(url, { headers });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
}

async function startData(context: StartContext) {
  const { DATABASE_URL, REDIS_URL } = context.env;
  const unreachable = (setting: string) => (error: unknown) => {
    throw new InputError(`${setting} cannot be reached: ${messageOf(error) || "the connection was refused"}`);
  };
  if (DATABASE_URL) await pingPostgres(DATABASE_URL).catch(unreachable("DATABASE_URL"));
  if (REDIS_URL) await pingRedis(REDIS_URL).catch(unreachable("REDIS_URL"));
  const databaseUrl = DATABASE_URL ?? (await startPostgres(context));
  const redisUrl = REDIS_URL ?? (await startRedis(context));
  await migrate(databaseUrl, MIGRATIONS);
  return { databaseUrl, redisUrl };
}

/** Postgres refuses to run as root. Either way here it sees another id, yet still reaches root's folders. */
async function asAnotherUser(data: string): Promise<Command> {
  if (process.getuid?.() !== 0) return ["env"];
  const inNamespace: Command = ["unshare", "--user", `--map-user=${NOBODY}`, `--map-group=${NOBODY}`];
  const usesNamespace = existsSync(data)
    ? statSync(data).uid === 0
    : await succeeds(runProgram([...inNamespace, "true"]));
  if (usesNamespace) return inNamespace;
  const keepingAccess = ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"];
  return ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", ...keepingAccess];
}

async function startPostgres({ env, programs, run }: StartContext): Promise<string> {
  const data = postgresDataFolder(env);
  const { file, password } = postgresPassword(env);
  const prefix = await asAnotherUser(data);
  const command = (name: string, ...args: string[]): Command => [
    ...prefix,
    join(programs.postgresFolder, name),
    ...args,
  ];

  if (!existsSync(data)) {
    const partial = `${data}.new`;
    await rm(partial, { recursive: true, force: true });
    const login = ["--username=trainwright", `--pwfile=${file}`, "--auth=scram-sha-256"];
    await runProgram(command("initdb", "-D", partial, ...login, "--encoding=UTF8", "--locale=C"));
    await rename(partial, data);
  }
  const port = await freePort();
  const url = `postgresql://trainwright:${password}@${HOST}:${port}/postgres`;
  await run({
    name: "postgres",
    command: command("postgres", "-D", data, "-h", HOST, "-p", String(port), "-k", ""),
    cwd: env.TRAINWRIGHT_HOME,
    probe: () => pingPostgres(url),
  });
  return url;
}

async function startRedis({ env, programs, run }: StartContext): Promise<string> {
  const [port, password] = [await freePort(), newSecret()];
  const config = join(env.TRAINWRIGHT_HOME, "redis.conf");
  // Nothing is saved: the sweep rebuilds the queues from Postgres.
  await writeFile(config, `bind ${HOST}\nport ${port}\nrequirepass ${password}\nsave ""\n`, { mode: 0o600 });
  const url = `redis://:${password}@${HOST}:${port}`;
  await run({
    name: "redis",
    command: [programs.redis, config],
    cwd: env.TRAINWRIGHT_HOME,
    probe: () => pingRedis(url),
  });
  return url;
}

async function startRuntimes({ env, programs, run }: StartContext) {
  const runtimeToken = newSecret();
  async function startRuntime(name: string, command: Command, keys = {}): Promise<string> {
    const port = await freePort();
    const url = `http://${HOST}:${port}`;
    await run({
      name,
      command: [...command, `--port=${port}`, `--cache=${join(env.TRAINWRIGHT_HOME, "weights-cache", name)}`],
      cwd: RUNTIME,
      env: { RUNTIME_TOKEN: runtimeToken, TOKENIZERS_PARALLELISM: "false", TINKER_TELEMETRY: "0", ...keys },
      probe: () => pingHttp(`${url}/health`, { authorization: `Bearer ${runtimeToken}` }),
    });
    return url;
  }
  const onDevice = (device: string, ...more: string[]): Command => [
    programs.python,
    "-m",
    "trainwright_runtime",
    `--device=${device}`,
    ...more,
  ];
  const devices = await nodeDevices(env);
  // prime-rl takes every GPU, so with it this machine is one node.
  const primeRl =
    env.TRAINWRIGHT_PRIME_RL && existsSync(env.TRAINWRIGHT_PRIME_RL)
      ? [`--prime-rl=${resolve(env.TRAINWRIGHT_PRIME_RL)}`]
      : [];
  const nodes = (primeRl.length > 0 ? devices.slice(0, 1) : devices).map((device, index) =>
    startRuntime(`node-${index + 1}`, onDevice(device, ...primeRl)),
  );
  const { tinkerPython } = programs;
  const [tinkerUrl, policyUrl, nodeUrls] = await Promise.all([
    tinkerPython &&
      startRuntime("tinker", [tinkerPython, "-m", "trainwright_runtime.on_tinker"], keyedSettings(env, TinkerSettings)),
    startRuntime("policy", onDevice(devices.at(-1) ?? "cpu")),
    Promise.all(nodes),
  ]);
  return { runtimeToken, policyUrl, tinkerUrl, nodeUrls };
}

async function startWorkers(context: StartContext) {
  const { TRAINWRIGHT_WORKERS: length } = context.env;
  const keyFile = await sshKeyFile(context.env);
  await Promise.all(
    Array.from({ length }, (_, index) => startWorker(context, index === 0 ? "worker" : `worker-${index + 1}`, keyFile)),
  );
  return {};
}

async function startWorker({ env, programs, addresses, run }: StartContext, name: string, keyFile: string) {
  const healthPort = await freePort();
  await run({
    name,
    command: typescriptCommand("apps/worker/src/main.ts"),
    cwd: ROOT,
    env: {
      DATABASE_URL: addresses.databaseUrl,
      REDIS_URL: addresses.redisUrl,
      RUNTIME_TOKEN: addresses.runtimeToken,
      POLICY_URL: addresses.policyUrl,
      NODE_URLS: addresses.nodeUrls.join(","),
      POLICY_PRICE_USD_PER_MILLION_TOKENS: "0",
      NODE_PRICE_USD_PER_HOUR: "0",
      TINKER_RUNTIME_URL: addresses.tinkerUrl ?? "",
      ...keyedSettings(env, WorkerSettings),
      TRAINWRIGHT_SSH_KEY: keyFile,
      HEALTH_PORT: String(healthPort),
      SANDBOX_BWRAP: programs.sandbox.bwrap,
      SANDBOX_PYTHON: programs.sandbox.python,
    },
    probe: () =>
      withPg(addresses.databaseUrl, async (client) => {
        await pingHttp(`http://${HOST}:${healthPort}`);
        const { rowCount } = await client.query(
          `SELECT 1 FROM "Node" WHERE name = ANY($1) AND "healthyAt" > now() - interval '5 s'`,
          [addresses.nodeUrls],
        );
        if (!rowCount) throw new Error("The worker has registered no node yet");
      }),
  });
}

async function startWeb({ env, addresses, run }: StartContext) {
  const host = env.TRAINWRIGHT_HOST;
  const port = await getPort({ host, port: env.PORT ?? portNumbers(DEFAULT_WEB_PORT, DEFAULT_WEB_PORT + 99) });
  if (env.PORT && port !== env.PORT) throw new InputError(`Port ${env.PORT} is in use. Set PORT to another.`);
  const reachedAt = ["0.0.0.0", "::"].includes(host) ? HOST : host;
  const webUrl = `http://${reachedAt.includes(":") ? `[${reachedAt}]` : reachedAt}:${port}`;
  await run({
    name: "web",
    command: [process.execPath, packageProgram("next"), "start", "-H", host, "-p", String(port)],
    cwd: WEB,
    env: {
      DATABASE_URL: addresses.databaseUrl,
      REDIS_URL: addresses.redisUrl,
      NEXT_TELEMETRY_DISABLED: "1",
      TRAINWRIGHT_PASSWORD: env.TRAINWRIGHT_PASSWORD ?? "",
      HF_TOKEN: "",
    },
    probe: () => pingHttp(`${webUrl}/api/health`),
  });
  return { webUrl };
}
