/** What the lab's results look like to the agent. */
import {
  formatNumber,
  formatScore,
  formatShare,
  type JobStepReport,
  type Message,
  mean,
  PILOT_STOPPED,
  plural,
  sum,
} from "@trainwright/core";
import type { Rollout } from "@trainwright/tasks";
import type { Pilot, StageTokens } from "./lab.ts";

const CURVE_POINTS = 8;
const MOST_STEPS = 150;
const MAX_MESSAGE_CHARS = 600;
const MAX_CONVERSATION_CHARS = 3000;

export function shortened(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars)}[${text.length - maxChars} more characters]` : text;
}

function conversationText(messages: Message[]): string {
  const quoted = (text: string) => JSON.stringify(shortened(text, MAX_MESSAGE_CHARS));
  const lines = messages.flatMap((message) => {
    if (message.role === "system") return [];
    if (message.role !== "assistant") return `  ${message.role}: ${quoted(message.content)}`;
    const calls = (message.tool_calls ?? []).map(
      ({ function: call }) => `  model calls ${call.name}(${call.arguments})`,
    );
    return [...(message.content || calls.length === 0 ? [`  model: ${quoted(message.content)}`] : []), ...calls];
  });
  return shortened(lines.join("\n"), MAX_CONVERSATION_CHARS);
}

export function rolloutsReport(rollouts: Rollout[]): string {
  const texts = rollouts.map(({ messages, answer, reward, error }, index) => {
    const outcome = reward === null ? `no reward, as ${error}` : `reward ${formatScore(reward, 3)}`;
    return `Rollout ${index + 1}${answer === null && messages.length > 0 ? ", cut off" : ""}: ${outcome}\n${conversationText(messages)}`;
  });
  return texts.join("\n");
}

/** SFT has a loss and GRPO a reward. Each point is the mean of a stretch of steps. */
function curveLines(steps: JobStepReport[]): string[] {
  return (["loss", "reward"] as const).flatMap((curve) => {
    const own = steps.filter(({ metrics }) => (metrics.reward === null) === (curve === "loss"));
    const width = Math.ceil(own.length / CURVE_POINTS);
    const stretches = own.flatMap((_, start) => (start % width === 0 ? [own.slice(start, start + width)] : []));
    const line = (title: string, key: "loss" | "reward" | "tiedShare" | "truncatedShare") =>
      `${title}: ${stretches.map((stretch) => formatScore(mean(stretch.map(({ metrics }) => metrics[key])))).join(" ")}`;
    if (own.length === 0) return [];
    const span = `from step ${own[0]?.step} to ${own.at(-1)?.step}${width > 1 ? `, as means of ${width} steps` : ""}`;
    return curve === "loss"
      ? [line(`SFT loss ${span}`, "loss")]
      : [
          line(`Your reward ${span}`, "reward"),
          line("Share of groups whose rewards all tied, and so taught nothing", "tiedShare"),
          line("Share of rollouts that were cut off", "truncatedShare"),
        ];
  });
}

export function pilotReport(number: number, pilot: Pilot, stopAfter?: number): string {
  const { result, untrainedScore, errors, steps, plannedSteps, mistakes, tokens } = pilot;
  const ending = errors.includes(PILOT_STOPPED) ? "has no score" : "crashed";
  if (!result) return [`Pilot ${number} ${ending}: ${errors.join(" ")}`, ...curveLines(steps)].join("\n");
  const cutOff = result.cutOffShare > 0 ? ` It was cut off on ${formatShare(result.cutOffShare)} of them.` : "";
  const early =
    steps.length < plannedSteps
      ? `, of the ${plannedSteps} that you planned${steps.length === stopAfter ? "" : ": the next would have passed the limit"}`
      : "";
  return [
    `Pilot ${number} scored ${formatScore(result.score)} on the selection items, against ${formatScore(untrainedScore)} untrained.${cutOff}`,
    `It trained on ${plural(tokens, "token")} in ${plural(steps.length, "step")}${early}.`,
    ...curveLines(steps),
    ...mistakes.map((messages, index) => `Failed item ${index + 1}:\n${conversationText(messages)}`),
  ].join("\n");
}

const FIGURES = {
  loss: "loss",
  reward: "reward",
  "tied groups": "tiedShare",
  "cut off or left out": "truncatedShare",
  entropy: "entropy",
  "gradient norm": "gradNorm",
  "learning rate": "learningRate",
  "tokens so far": "usedTokens",
} as const;

export function stepsReport(steps: JobStepReport[], fromStep: number): string {
  const shown = steps.filter(({ step }) => step >= fromStep).slice(0, MOST_STEPS);
  if (shown.length === 0) return `It has ${plural(steps.length, "step")}.`;
  const columns = Object.entries(FIGURES).filter(([, key]) => shown.some(({ metrics }) => metrics[key]));
  const cell = ({ metrics }: JobStepReport, key: (typeof FIGURES)[keyof typeof FIGURES]) =>
    key === "usedTokens" ? metrics[key] : formatNumber(metrics[key]);
  const later = steps.length - Number(shown.at(-1)?.step);
  const samples = shown.flatMap(({ step, samples }) =>
    samples.map(({ messages, reward }) => {
      const title = reward === null ? "An example" : `A rollout with reward ${formatScore(reward, 3)},`;
      return `${title} from step ${step}:\n${conversationText(messages)}`;
    }),
  );
  return [
    ["step", ...columns.map(([title]) => title)].join(", "),
    ...shown.map((report) => [report.step, ...columns.map(([, key]) => cell(report, key))].join(", ")),
    ...(later > 0 ? [`[${plural(later, "more step")}. Give from_step to see them.]`] : []),
    ...samples,
  ].join("\n");
}

export function tokensReport(stages: StageTokens[], limit: number | undefined): string {
  const rangeOf = (ends: number[]) =>
    [...new Set(ends.map((end) => Math.round(end).toLocaleString("en")))].join(" to ");
  const costsOf = (end: "least" | "most") => stages.flatMap((stage) => Array<number>(stage.steps).fill(stage[end]));
  const [least, most] = [costsOf("least"), costsOf("most")];
  function fitting(costs: number[]): number {
    let used = 0;
    return costs.map((cost) => (used += cost)).filter((total) => Math.round(total) <= Number(limit)).length;
  }
  const verdict =
    fitting(most) === most.length
      ? "Every step fits in the limit"
      : `Of its ${plural(most.length, "step")}, ${rangeOf([fitting(most), fitting(least)])} fit in the limit`;
  return [
    ...stages.map(
      (stage, index) =>
        `Stage ${index + 1}, ${stage.method}: about ${rangeOf([stage.least, stage.most])} tokens a step.`,
    ),
    `In all: about ${rangeOf([sum(least), sum(most)])} tokens.`,
    ...(limit ? [`${verdict} of ${plural(limit, "token")}.`] : []),
  ].join("\n");
}
