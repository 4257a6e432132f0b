/** The stand-in as a program, which takes the arguments that a pod or an SSH host gives the runtime. */
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { startStandIn } from "./server.ts";

const options = { socket: { type: "string" }, heartbeat: { type: "string" } } as const;
const { socket, heartbeat } = parseArgs({ options, strict: false }).values;
await startStandIn(String(process.env.RUNTIME_TOKEN), { path: String(socket) }, () => {
  if (heartbeat) writeFileSync(String(heartbeat), "");
});
