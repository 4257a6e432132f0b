import type { z } from "zod";

/** Bad input from a person. Its message is shown as it is, with no stack trace. */
export class InputError extends Error {
  override name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export type Checked<T> = { ok: true; value: T } | { ok: false; errors: string[] };

/** Parses `input`, and describes each problem in a line that starts with its key. */
export function check<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return { ok: true, value: result.data };
  return { ok: false, errors: result.error.issues.flatMap(describeIssue) };
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown, subject: string): T {
  const result = check(schema, input);
  if (!result.ok) throw new InputError(`${subject}: ${result.errors.join("; ")}`);
  return result.value;
}

export function describeIssue(issue: z.core.$ZodIssue): string[] {
  const key = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((unknown) => `unknown key ${key ? `${key}.` : ""}${unknown}`);
  }
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => `${key}: ${message}`);
  if (!key) return [issue.message];
  const isMissing = "input" in issue && issue.input === undefined && issue.code !== "custom";
  return [isMissing ? `${key} is missing` : `${key}: ${issue.message}`];
}

/** In the words of Node, Python and Postgres alike. */
export function isDiskFull(error: unknown): boolean {
  return /no space left on device|disk quota exceeded/i.test(messageOf(error));
}
