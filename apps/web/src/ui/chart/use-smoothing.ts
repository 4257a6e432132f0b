import { clamp } from "@trainwright/core";
import { parseAsFloat, useQueryState } from "nuqs";

const MAX_SMOOTHING = 0.99;

/** The props of its slider. */
export function useSmoothing() {
  const [smoothing, setSmoothing] = useQueryState("smooth", parseAsFloat.withDefault(0));
  const value = clamp(smoothing, 0, MAX_SMOOTHING);
  return { value, max: MAX_SMOOTHING, onChange: setSmoothing, label: "Smoothing" };
}
