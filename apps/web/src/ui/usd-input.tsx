import type { ComponentProps } from "react";
import { INPUT } from "./controls.tsx";

export function UsdInput(props: ComponentProps<"input">) {
  return <input type="number" required min={0} step="any" className={INPUT} {...props} />;
}
