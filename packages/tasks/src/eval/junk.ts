/** Replies that solve nothing. A task that pays for one would teach a model to give it. */
import { formatScore, InputError, mean, normalize } from "@trainwright/core";
import type { Task } from "../task.ts";
import type { OpenEnvironment } from "./environment.ts";
import type { Examiner } from "./evaluator.ts";

const ITEMS = 100;
/** Past this, one fixed answer is a large part of any score. */
const FIXED_ANSWER_SHARE = 0.2;
/** A graded scorer may pay a trace for junk, which would be shown as 0.00. */
const LEAST_SHOWN = 0.005;

const JUNK: Record<string, (prompt: string) => string> = {
  "An empty reply": () => "",
  'The reply "xyzzy"': () => "xyzzy",
  'The reply "I do not know."': () => "I do not know.",
  "Repeating the question": (prompt) => prompt,
  "A list of many answers at once": (prompt) =>
    `${Array.from({ length: 200 }, (_, number) => number).join(" ")} yes no true false A B C D ${prompt}`,
};

/** Throws if the task's own code fails on one, as an untrained model will soon send it something like that. */
export async function tryJunk(
  task: Task,
  open?: OpenEnvironment,
  { count = ITEMS, verifiers }: { count?: number } & Pick<Examiner, "verifiers"> = {},
) {
  const items = task.selectionItems().slice(0, count);
  async function scoreOf(name: string, reply: (prompt: string) => string): Promise<number> {
    const scored = await task.evaluator(task, items, {
      open,
      verifiers,
      ask: async (messages) => ({ role: "assistant", content: reply(messages[1]?.content ?? "") }),
    });
    const error = scored.find((each) => each.error)?.error;
    if (error) throw new InputError(`${name} breaks the task. ${error}`);
    return Number(mean(scored.map(({ score }) => score)));
  }

  const warnings: string[] = [];
  let junkScore = 0;
  for (const [name, reply] of Object.entries(JUNK)) {
    const score = await scoreOf(name, reply);
    junkScore = Math.max(junkScore, score);
    if (score >= LEAST_SHOWN)
      warnings.push(`${name} scores ${formatScore(score)}, so a model can gain without solving the task.`);
  }
  // A task from a file shows its majority baseline already.
  const answers = task.labelled || count < ITEMS ? [] : items.map(({ answer }) => normalize(answer)).filter(Boolean);
  const countOf = (answer: string) => answers.filter((other) => other === answer).length;
  const [commonest] = answers.toSorted((a, b) => countOf(b) - countOf(a));
  const share = commonest ? countOf(commonest) / items.length : 0;
  if (share > FIXED_ANSWER_SHARE) warnings.push(`Always giving the commonest answer scores ${formatScore(share)}.`);
  return { junkScore: Math.max(junkScore, share), replyScore: junkScore, warnings };
}
