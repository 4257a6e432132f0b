export * from "./policy.ts";
export * from "./pool.ts";
export * from "./runtime-client.ts";
export * from "./trainer.ts";
