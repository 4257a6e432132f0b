import { parse, stringify, TomlError } from "smol-toml";
import type { Checked } from "./errors.ts";

export function parseToml(text: string): Checked<Record<string, unknown>> {
  try {
    return { ok: true, value: parse(text.replace(/^\uFEFF/, "")) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return { ok: false, errors: [`line ${error.line}: ${error.message.split("\n")[0]}`] };
  }
}

export function toToml(settings: object): string {
  return `${stringify(settings).trimEnd()}\n`;
}
