export * from "./cloud-report.ts";
export * from "./leaderboard.ts";
export * from "./model-folder.ts";
export * from "./run.ts";
export * from "./safetensors.ts";
export * from "./skill.ts";
