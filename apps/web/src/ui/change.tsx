import { formatChange } from "@trainwright/core";
import clsx from "clsx";

/** Its sign is written as well as coloured. */
export function Change({ value, digits }: { value: number | null; digits?: number }) {
  const text = formatChange(value, digits);
  return (
    <span className={clsx("font-medium", Number(text) > 0 && "text-good", Number(text) < 0 && "text-bad")}>{text}</span>
  );
}
