import { usesPlaybook } from "../../playbook/settings.ts";
import type { ModeName } from "../settings.ts";
import { benchmark } from "./benchmark.ts";
import { doctor } from "./doctor.ts";
import { evaluate } from "./evaluate.ts";
import { imitate } from "./imitate.ts";
import type { Mode } from "./mode.ts";
import { rescore } from "./rescore.ts";
import { train } from "./train.ts";
import { tune } from "./tune.ts";

/** The modes that `run` and the launch form offer. The others have commands and forms of their own. */
export const MAIN_MODES: readonly ModeName[] = ["train", "evaluate"];

const MODES: Record<ModeName, Mode> = { train, evaluate, tune, benchmark, imitate, doctor, rescore };

export const modeOf = ({ mode }: { mode: ModeName }): Mode => MODES[mode];
export const trainsAgent = (config: { mode: ModeName }): boolean => modeOf(config).learner !== "none";
/** Whether rewards change the agent. Only such runs have stale episodes, and held-out families to check the agent on. */
export const learnsFromReward = (config: { mode: ModeName }): boolean => modeOf(config).learner === "chosen";
export const trainsWeights = (config: { mode: ModeName; learner: string }): boolean =>
  trainsAgent(config) && !usesPlaybook(config);
