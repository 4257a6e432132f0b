import type { AgentToolName, EpisodeSettings, JobMethod, LabToolName, ModelFacts } from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import type { Undescribed } from "../tools/tool.ts";

export interface BriefContext {
  task: Task;
  settings: EpisodeSettings;
  /** What the agent's job may train by. */
  methods: readonly JobMethod[];
  /** By base model, as the run's first node found them. Empty for a brief that does not need them. */
  models: Record<string, ModelFacts>;
}

/**
 * How an episode speaks to the agent, under a name and a version. Its instructions and template are in core, as a
 * run's config may change them. Agents are trained on a brief's words, so a released version never changes.
 */
export interface Brief {
  needsModelFacts: boolean;
  /** Follows a turn with no tool call. */
  nudge: string;
  toolTexts: Record<AgentToolName, string> & Partial<Record<LabToolName, string>>;
  labTools?: readonly Undescribed[];
  /** Everything that the agent is told about a task. Hidden items have no way in here. */
  renderTask(context: BriefContext): string;
}
