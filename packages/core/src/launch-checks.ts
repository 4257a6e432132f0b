/** One thing that a run needs before it can start. */
export interface LaunchCheck {
  name: string;
  /** `unsure` means that it could not be told, and does not stand in the way. */
  result: "ok" | "unsure" | "failed";
  detail: string;
}
