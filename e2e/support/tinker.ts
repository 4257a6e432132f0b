import type { App } from "./app.ts";
import { relay } from "./relay.ts";

interface State {
  pause?: string;
  /** The start of a path that it refuses. */
  refuses?: string;
  discarded?: string[];
  keepSeconds?: number[];
  samples?: number;
}

/** Tinker's runtime has the policy's own interface, so the test's policy stands in for it, with its extra routes. */
export async function tinkerStandIn({ runtimes }: App, state: State = {}) {
  return relay(runtimes.policyUrl, async ({ path, body, forward }) => {
    if (path === "/health") return Response.json({ device: "Tinker", pause: state.pause });
    if (state.refuses && path.startsWith(state.refuses)) {
      const message = "Tinker refused the request: Error code: 400, for tml-0123456789abcdefghijklmn";
      return Response.json({ error: { code: "tinker", message } }, { status: 400 });
    }
    if (/^\/policy\/(checkpoints|update)/.test(path)) state.keepSeconds?.push(JSON.parse(String(body)).keepSeconds);
    if (path === "/policy/discard") {
      state.discarded?.push(JSON.parse(String(body)).checkpoint);
      return Response.json({});
    }
    if (path.startsWith("/policy/models")) return Response.json({ contextTokens: null });
    if (path !== "/policy/sample") return forward();
    state.samples = (state.samples ?? 0) + 1;
    if (state.pause) return new Promise(() => {});
    const reply = await forward();
    const cachedTokens = JSON.parse(String(body)).priorTokenIds.length;
    return Response.json({ ...((await reply.json()) as object), cachedTokens }, { status: reply.status });
  });
}
