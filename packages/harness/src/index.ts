export { enabledTools } from "./agent-tools.ts";
export * from "./check-family.ts";
export * from "./episode.ts";
export * from "./probe.ts";
export * from "./sandbox/job-environment.ts";
export * from "./sandbox/open-sandbox.ts";
export type { Sandbox, SandboxPrograms } from "./sandbox/sandboxes.ts";
export { withSpare } from "./sandbox/spare.ts";
export { removeAbandonedWorkspaces } from "./sandbox/workspace.ts";
