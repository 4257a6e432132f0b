/** A playbook as an Agent Skill: a folder whose SKILL.md a coding agent reads when it is of use. */
import { describeGains, InputError, namedIn, playbookMark, playbookText, plural } from "@trainwright/core";
import { loadRun, type Tx, viewPlaybooks } from "@trainwright/db";
import { plain } from "./markdown.ts";

const NAME = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;
const DESCRIPTION =
  "Lessons on writing, diagnosing and mending training jobs for small language models, learned from jobs that really ran. Use when writing or debugging such a job, its data or its reward.";
const CAUTION =
  "These lessons were learned on the tasks of one Trainwright home. Those about its tasks, data and models may not hold elsewhere, so check one before you rely on it.";

/** The format wants a skill to have its folder's name. */
export async function skillFolder(db: Tx, runId: string, step: number, name = "training-playbook") {
  if (!NAME.test(name))
    throw new InputError(
      `A skill has its folder's name, which must be up to 64 lowercase letters, digits and single hyphens. "${name}" is not.`,
    );
  const [run, { checkpoints }] = [await loadRun(db, runId), await viewPlaybooks(db, runId)];
  const checkpoint = checkpoints[step];
  if (!checkpoint) throw new InputError(`Run ${runId} has playbooks up to step ${checkpoints.length - 1}.`);
  const { lines, gains } = checkpoint;
  if (lines.length === 0) throw new InputError(`The playbook of run ${runId} is empty at step ${step}.`);

  const { agent, playbook } = run.config;
  const skill = [`---\nname: ${name}\ndescription: ${DESCRIPTION}\n---`, "# Playbook", CAUTION, playbookText(lines)];
  const card = [
    `# ${name}`,
    plain(
      `This is playbook ${playbookMark(lines)}, from "${run.name}" after ${plural(step, "step")} on ${namedIn(run.config).join(", ")}. Its agent was ${agent.model}, and its writer ${playbook.writer ?? "the same"}.`,
    ),
    "## Gain",
    ...describeGains(gains).map(plain),
    ...(gains.own || gains.heldOut ? ["Each ± is a 95% interval, for that agent in Trainwright's own episodes."] : []),
    CAUTION,
    "## Use",
    "Put this folder among your coding agent's skills, such as in `~/.claude/skills/`. Read SKILL.md first: a model wrote it, and your agent will follow it.",
  ];
  return { name, files: { "SKILL.md": `${skill.join("\n\n")}\n`, "README.md": `${card.join("\n\n")}\n` } };
}
