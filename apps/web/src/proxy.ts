import { type NextRequest, NextResponse } from "next/server";
import { readEnv } from "./env.ts";
import { guard } from "./server/guard.ts";

export function proxy(request: NextRequest): Response {
  const verdict = guard(request, readEnv().TRAINWRIGHT_PASSWORD);
  if (verdict !== "log in") return verdict ?? NextResponse.next();
  const { pathname, search } = request.nextUrl;
  return NextResponse.redirect(new URL(`/login?${new URLSearchParams({ next: pathname + search })}`, request.url));
}
