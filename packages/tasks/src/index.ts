export * from "./catalog.ts";
export * from "./hidden-eval.ts";
export { multiHop } from "./multi-hop/family.ts";
export * from "./multi-hop/world.ts";
export * from "./task.ts";
