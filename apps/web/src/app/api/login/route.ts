import { readEnv } from "~/env.ts";
import { isSameSecret, newSession, SESSION_COOKIE, SESSION_SECONDS } from "~/server/session.ts";

const MAX_FAILURES_A_MINUTE = 20;
let failedAt: number[] = [];

/** The body is the password. */
export async function POST(request: Request): Promise<Response> {
  const [given, password] = [await request.text(), readEnv().TRAINWRIGHT_PASSWORD];
  failedAt = failedAt.filter((time) => time > Date.now() - 60_000);
  if (failedAt.length >= MAX_FAILURES_A_MINUTE) {
    return new Response("Too many wrong passwords. Try again in a minute.", {
      status: 429,
      headers: { "retry-after": "60" },
    });
  }
  if (password && !isSameSecret(given, password)) {
    failedAt.push(Date.now());
    return new Response("That is not the password.", { status: 401 });
  }
  const secure = request.headers.get("x-forwarded-proto") === "https" ? "; Secure" : "";
  const cookie = `${SESSION_COOKIE}=${newSession(password)}; Path=/; Max-Age=${SESSION_SECONDS}; HttpOnly; SameSite=Lax${secure}`;
  return new Response(null, { status: 204, headers: { "set-cookie": cookie } });
}
