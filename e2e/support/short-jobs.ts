import { Pool, type PoolSettings, type RuntimeClient } from "@trainwright/compute";
import type { JobConfig } from "@trainwright/core";
import type { Db, Node } from "@trainwright/db";

/** A pool whose jobs train only for this many steps, for tests of what happens around them. */
export class ShortJobsPool extends Pool {
  constructor(
    db: Db,
    settings: PoolSettings,
    private readonly steps: number,
  ) {
    super(db, settings);
  }

  override async connect(node: Node, signal: AbortSignal): Promise<RuntimeClient> {
    const runtime = await super.connect(node, signal);
    const call = runtime.call.bind(runtime);
    runtime.call = (method, path, reply, body) => {
      const stage = (body as Partial<JobConfig> | undefined)?.stages?.[0];
      return call(method, path, reply, stage ? { ...body, stages: [{ ...stage, steps: this.steps }] } : body);
    };
    return runtime;
  }
}
