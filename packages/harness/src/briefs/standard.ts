/** The task as one would hand it to a new colleague: all that a job's author would otherwise have to guess. */
import {
  checkToolCall,
  formatCount,
  formatDuration,
  isTiny,
  type JobMethod,
  MAX_STAGES,
  type ModelFacts,
  plural,
  SAMPLING_COST,
  stageDefaults,
  toolSchemas,
} from "@trainwright/core";
import { type Example, type Task, TRAIN_FILE, typicalRolloutTokens } from "@trainwright/tasks";
import type { Brief, BriefContext } from "./brief.ts";

const EXAMPLES = { drawn: 40, shown: 5, maxChars: 2000 };
/** The share of the time limit that the brief plans for, as the node's speed is only an estimate. */
const SAFE_SHARE = 0.5;
const LARGE_PARAMETERS = 500e6;

export const standardBrief: Brief = {
  needsModelFacts: true,
  nudge: "You called no tool. Nothing counts until you call submit_job, so go on, or submit.",
  toolTexts: {
    list_files: "Lists the paths of the files in your workspace.",
    read_file: "Returns a file's text. Of a large data file, only the beginning.",
    write_file: "Creates a file, or replaces all of its text. The path is relative to the workspace.",
    edit_file: "Replaces old_text, which must occur exactly once in the file, with new_text.",
    get_baseline_scores: "Returns each base model's untrained score on the hidden eval, from 0 to 1.",
    submit_job: "Probes the job. A valid one is final, and ends your work. An invalid one uses up an attempt.",
  },
  renderTask: (context) => rendered(standardSections(context)),
};

export const rendered = (sections: Record<string, string[]>): string =>
  Object.entries(sections)
    .map(([title, lines]) => [`## ${title}`, ...lines].join("\n"))
    .join("\n\n");

export function standardSections(context: BriefContext) {
  const { task } = context;
  return {
    [`Task: ${task.name}`]: taskLines(task),
    "The model's tools": toolLines(task),
    "The eval": evalLines(task),
    Examples: variedExamples(task).map(exampleText),
    "Base models": task.limits.baseModels.map((model) => modelLine(context, model)),
    "job.toml": settingLines(context),
    "Your limits": limitLines(context),
  };
}

const TALKING = `The environment answers the model in the user's turn, so yours must too:
- start(example) returns a rollout's state, which may be any object. call_tool gets it, and so does reward(example, messages, state).
- respond(example, state, reply) gets each reply with no call. It returns the user's next turn, or None to end. The same replies must always give the same turns.
- For SFT, solve(example, call, say) plays with say(reply), which returns what respond does.`;

function taskLines({ description, vocabulary, systemPrompt, labelled, talks, packages }: Task): string[] {
  const lists = Object.entries(vocabulary).map(([name, words]) => `All ${name}: ${JSON.stringify(words)}`);
  const data = labelled
    ? [
        `The read-only ${TRAIN_FILE} holds ${plural(labelled.trainItems, "item")}, one JSON object a line, with "input" and "answer". They may be in order of answer. Draw your examples from it.`,
      ]
    : [];
  return [
    description,
    ...lists,
    ...data,
    ...(talks ? [TALKING] : []),
    ...(packages ? [`Your code may also import these packages: ${packages.join(", ")}.`] : []),
    `The model's system prompt, in training and in the eval: ${JSON.stringify(systemPrompt)}`,
  ];
}

function toolLines(task: Task): string[] {
  const [call] = task.devExamples().flatMap(({ calls }) => calls);
  if (task.tools.length === 0) return ["It has none, so call_tool is not needed."];
  const signatures = toolSchemas(task.tools).map(({ function: { name, description, parameters } }) => {
    const types = Object.entries(parameters.properties as Record<string, { type: string }>).map(([key, schema]) => {
      const mark = [parameters.required].flat().includes(key) ? "" : "?";
      return `${key}${mark}: ${Object.keys(schema).join() === "type" ? schema.type : JSON.stringify(schema)}`;
    });
    return `- ${name}(${types.join(", ")}): ${description}`;
  });
  if (!call) return signatures;
  const refused = checkToolCall(task.tools, { name: call.name, arguments: "{}" });
  return [
    ...signatures,
    ...("error" in refused
      ? [`A call that does not fit never reaches call_tool. The model gets an error, such as: ${refused.error}`]
      : []),
    ...unknownValueLines(task, call),
  ];
}

/** The eval's own reply to a value that it does not know, found by asking a dev item. */
function unknownValueLines(task: Task, { name, arguments: args }: Example["calls"][number]): string[] {
  const strange = Object.entries(args).map(([key, value]) => [key, typeof value === "string" ? "xyzzy" : value]);
  try {
    const reply = task.devItems()[0]?.callTool(name, Object.fromEntries(strange));
    return [`In the eval, ${name}(${JSON.stringify(Object.fromEntries(strange))}) returns ${JSON.stringify(reply)}.`];
  } catch {
    return [];
  }
}

function matchingRule(scorer: Task["scorer"]): string {
  if (scorer.kind === "environment")
    return "satisfy the task's own reward function, which you cannot see, and which gives from 0 to 1";
  if (scorer.kind === "number") return `be one number and nothing else, within ${scorer.tolerance} of the answer`;
  if (scorer.kind === "json")
    return "be JSON that equals the answer, in any key order, with or without a Markdown fence";
  if (scorer.kind === "verbatim") return "equal the answer, character for character";
  if (scorer.kind === "any")
    return "equal any one of the right answers, ignoring letter case, spacing and a closing full stop";
  if (scorer.kind === "set") return "be a JSON list of the answer's labels, in any order";
  if (scorer.kind === "final") return "end with the final answer, on a line of its own. It may reason before that";
  if (scorer.kind === "judge") return "agree with the answer, as another LLM judges it";
  return "equal the answer, ignoring letter case, spacing and a closing full stop. Any other word makes it wrong";
}

function evalLines({ scorer, limits, itemCounts, talks }: Task): string[] {
  const judged = talks
    ? "It plays until the environment ends the conversation. That"
    : "Its first reply with no call is its answer. That whole reply";
  return [
    `It has ${plural(itemCounts.hidden, "item")}. The model decodes greedily, for up to ${plural(limits.maxTurns, "turn")} of ${plural(limits.maxTokens, "token")}. ${judged} must ${matchingRule(scorer)}.`,
  ];
}

/** Each has the most words that the ones before it lack, which brings out the different wordings. */
function variedExamples(task: Task): Example[] {
  const left = task.devExamples(EXAMPLES.drawn);
  const seen = new Set<string>();
  const unseenIn = ({ prompt }: Example) => new Set(prompt.split(/\s+/).filter((word) => !seen.has(word)));
  const chosen: Example[] = [];
  while (chosen.length < EXAMPLES.shown) {
    const [next] = left.sort((a, b) => unseenIn(b).size - unseenIn(a).size).splice(0, 1);
    if (!next) break;
    for (const word of unseenIn(next)) seen.add(word);
    chosen.push(next);
  }
  return chosen;
}

function exampleText({ prompt, calls, exchanges = [], answer }: Example): string {
  const quoted = (text: string) =>
    JSON.stringify(text.slice(0, EXAMPLES.maxChars)) + (text.length > EXAMPLES.maxChars ? " (cut short)" : "");
  const steps = calls.map((call) => `  ${call.name}(${JSON.stringify(call.arguments)}) returns ${quoted(call.result)}`);
  const turns = exchanges.flatMap(({ reply, response }) => [
    `  Model: ${quoted(reply)}`,
    `  User: ${quoted(response)}`,
  ]);
  return [`User: ${quoted(prompt)}`, ...steps, ...turns, ...(answer ? [`  Answer: ${quoted(answer)}`] : [])].join("\n");
}

function saneRates(facts: ModelFacts): Record<JobMethod, string> {
  if (isTiny(facts)) return { sft: "1e-3", grpo: "1e-3" };
  return facts.parameters < LARGE_PARAMETERS ? { sft: "1e-3", grpo: "1e-4" } : { sft: "3e-4", grpo: "5e-5" };
}

function modelLine({ task, methods, models }: BriefContext, model: string): string {
  const facts = models[model];
  if (!facts) return `- ${model}`;
  const seconds = SAFE_SHARE * task.limits.timeLimitSeconds;
  const examples = (seconds * facts.trainedTokensPerSecond) / typicalRolloutTokens(task);
  const fitting = { sft: examples, grpo: examples / (1 + SAMPLING_COST) };
  const advice = methods.map((method) => {
    const count = Number(fitting[method].toPrecision(1));
    const fit = `, and about ${plural(Math.floor(count), method === "sft" ? "example" : "rollout")} in all fit safely in the time limit`;
    return `For ${method}, a safe learning_rate to start from is ${saneRates(facts)[method]}${task.limits.maxJobTokens ? "" : fit}.`;
  });
  const context = Math.min(facts.contextTokens, task.limits.maxContextTokens);
  return `- ${model}: ${formatCount(facts.parameters)} parameters, and ${context} tokens for a whole rollout. ${advice.join(" ")}`;
}

function settingLines({ task: { limits }, methods }: BriefContext): string[] {
  const defaults = stageDefaults(limits);
  const rank = limits.allowFullTraining ? `0 (all weights) to ${limits.maxLoraRank}` : `1 to ${limits.maxLoraRank}`;
  return [
    ...(methods.includes("sft") ? [] : ["SFT is not allowed on this task."]),
    `base_model is required. Then come up to ${MAX_STAGES} [[stages]], each with these keys:`,
    `- method: ${methods.map((method) => `"${method}"`).join(" or ")}${methods.includes("grpo") ? '; default "grpo"' : ""}`,
    `- steps: required; at most ${limits.maxSteps} over all stages`,
    "- learning_rate: required",
    `- groups_per_step: 1 to ${limits.maxGroupsPerStep}; default ${defaults.groups_per_step}`,
    `- group_size: 2 to ${limits.maxGroupSize}; default ${defaults.group_size}. A step uses groups_per_step × group_size rollouts. In SFT that product is simply the batch size`,
    `- max_turns and max_tokens (for each turn): at most, and by default, ${limits.maxTurns} and ${limits.maxTokens}`,
    `- lora_rank: ${rank}; default ${defaults.lora_rank}; the same in every stage`,
    "[prime_rl] is an optional table for all stages, SFT included. Each stage starts its optimizer and its schedule afresh. With each default first:",
    '- optimizer: "adamw", "sgd" or "muon", with weight decay 0.01 and the gradient\'s norm clipped at 1. Muon wants a few times AdamW\'s rate',
    '- scheduler: "constant"; "linear", which ramps up at the start and down to 0 at the end; or "cosine", which ramps up and then decays. A ramp is 10 steps, or a quarter of a shorter stage',
    "- temperature: 1, up to 2, for GRPO's rollouts",
    '- algorithm: "grpo", whose advantage is a reward less its group\'s mean, or "max_rl", which also divides by that mean. There is no KL or entropy term',
    '- loss: "default" or "ipo", which do the same when a step is on-policy',
  ];
}

function limitLines({ task: { limits }, settings }: BriefContext): string[] {
  const time = formatDuration(limits.timeLimitSeconds);
  const training = limits.maxJobTokens
    ? `Training may use ${plural(limits.maxJobTokens, "token")}. Every token of every example or rollout counts once, with its system prompt, tools and prompt. At the first step that would pass that, training ends and the model is scored as it is, so a schedule that was planned for more steps does not reach its end. Speed is judged by these tokens. A job also crashes after ${time}.`
    : `Training may take ${time}.`;
  return [
    training,
    `environment.py has ${limits.callSeconds} s for each call, and ${limits.memoryMb} MB.`,
    "Within this episode the same files train the same model. Another episode may have another seed, and small models vary much by seed.",
    `You have ${plural(settings.maxAttempts, "attempt")} to submit, and ${plural(settings.maxTurns, "turn")} of up to ${plural(settings.maxTurnTokens, "token")}.`,
  ];
}
