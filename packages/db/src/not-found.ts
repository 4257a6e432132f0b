import { InputError } from "@trainwright/core";

export class NotFound extends InputError {
  override name = "NotFound";
}

export function found<T>(row: T | null, what: string): T {
  if (row === null) throw new NotFound(`There is no ${what}.`);
  return row;
}
