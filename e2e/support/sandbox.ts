import { readEnv } from "../../apps/cli/src/env.ts";
import { ensureSandbox } from "../../apps/cli/src/install/programs.ts";

export const { sandbox } = await ensureSandbox(readEnv());
