import { expect, test } from "vitest";
import { guard } from "./guard.ts";
import { newSession, SESSION_COOKIE } from "./session.ts";

const PASSWORD = "a long enough password";

function verdict(
  headers: Record<string, string>,
  { password = "", path = "/api/trpc/runs.list", method = "GET" } = {},
) {
  const result = guard(
    new Request(`http://server${path}`, { method, headers: { host: "127.0.0.1:3000", ...headers } }),
    password,
  );
  return result instanceof Response ? result.status : result;
}

test.for<[Record<string, string>, number | null]>([
  [{}, null],
  [{ host: "localhost:3000", origin: "http://localhost:3000" }, null],
  [{ host: "[::1]:3000" }, null],
  [{ host: "rebound.example:3000" }, 403],
  [{ host: "127.0.0.1.example" }, 403],
  [{ host: "" }, 403],
  [{ origin: "http://127.0.0.1:4000" }, 403],
  [{ origin: "null" }, 403],
  [{ "sec-fetch-site": "same-site" }, 403],
])("with no password, %j gives %s", ([headers, wanted]) => {
  expect(verdict(headers)).toBe(wanted);
});

test("a link from another site opens a page", () => {
  expect(verdict({ "sec-fetch-site": "cross-site" }, { path: "/runs/a" })).toBeNull();
});

test("a session holds on any host, until it expires or the password changes", () => {
  const sessions = [
    newSession(PASSWORD),
    newSession(PASSWORD, 0),
    newSession("another password"),
    `9${newSession(PASSWORD)}`,
    "",
  ];
  const verdicts = sessions.map((session) =>
    verdict({ host: "team.example", cookie: `a=b; ${SESSION_COOKIE}=${session}` }, { password: PASSWORD }),
  );
  expect(verdicts).toEqual([null, 401, 401, 401, 401]);
  expect(verdict({}, { password: PASSWORD, path: "/_next/static/../../compute" })).toBe("log in");
});

test("a body of unstated length is refused", () => {
  expect(verdict({ "transfer-encoding": "chunked" }, { method: "POST" })).toBe(411);
});
