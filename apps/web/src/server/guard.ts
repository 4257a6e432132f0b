/** Decides on every request, before any page, procedure, stream or download sees it. */
import { isLoopback } from "@trainwright/core";
import { isSession, SESSION_COOKIE } from "./session.ts";

const MAX_REQUEST_MB = 32;
const OPEN_PATHS = /^\/(login|api\/login|api\/health|icon\.svg|_next\/static\/.*)$/;

const refusal = (status: number, text: string) => new Response(`${text}\n`, { status });
const urlOf = (text: string) => (URL.canParse(text) ? new URL(text) : null);

/** Null lets the request through. */
export function guard({ headers, method, url }: Request, password: string): Response | "log in" | null {
  const { pathname } = new URL(url);
  const host = urlOf(`http://${headers.get("host")}`);
  // Otherwise any site could point a name of its own at this machine.
  if (!host || (!password && !isLoopback(host.hostname))) {
    return refusal(403, "Without TRAINWRIGHT_PASSWORD, this server answers only as localhost or 127.0.0.1.");
  }
  const origin = headers.get("origin");
  const isForeign =
    origin !== null && ![host.host, headers.get("x-forwarded-host")].includes(String(urlOf(origin)?.host));
  const isLinkedFromElsewhere = !["same-origin", "none", null].includes(headers.get("sec-fetch-site"));
  if (isForeign || (isLinkedFromElsewhere && pathname.startsWith("/api/")))
    return refusal(403, "Another site may not make this request.");

  if (method !== "GET" && method !== "HEAD") {
    if (headers.has("transfer-encoding")) return refusal(411, "A request must state its length.");
    if (Number(headers.get("content-length")) > MAX_REQUEST_MB << 20)
      return refusal(413, `A request may hold ${MAX_REQUEST_MB} MB at most.`);
  }

  const cookie = headers.get("cookie")?.match(RegExp(`(?:^|; )${SESSION_COOKIE}=([\\w.]+)`))?.[1];
  if (!password || OPEN_PATHS.test(pathname) || isSession(cookie ?? "", password)) return null;
  return pathname.startsWith("/api/") ? refusal(401, "Log in first.") : "log in";
}
