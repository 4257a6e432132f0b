import { type Example, type Task, TRAIN_FILE } from "@trainwright/tasks";

/** Everything that the agent is told about a task. Hidden items have no way in here. */
export function taskPrompt(task: Task): string {
  const { limits } = task;
  const tools = task.tools.map(
    ({ name, parameters, description }) => `${name}(${Object.keys(parameters.shape).join(", ")}): ${description}`,
  );
  return [
    `Task: ${task.name}`,
    task.description,
    `The model's system prompt: ${task.systemPrompt}`,
    tools.length > 0 ? `The model's tools: ${tools.join(" ")}` : "The model has no tools, so call_tool is not needed.",
    `Base models: ${limits.baseModels.join(", ")}`,
    `Limits: steps ${limits.maxSteps}, groups_per_step ${limits.maxGroupsPerStep}, group_size ${limits.maxGroupSize}, max_turns ${limits.maxTurns}, max_tokens ${limits.maxTokens}, lora_rank ${limits.allowFullTraining ? 0 : 1} to ${limits.maxLoraRank}; ${limits.maxContextTokens} tokens a rollout, ${limits.timeLimitSeconds} s of training, ${limits.callSeconds} s a call and ${limits.memoryMb} MB for environment.py.`,
    ...labelledLines(task),
    ...task.devExamples().map((example) => `Example: ${describeExample(example)}`),
  ].join("\n");
}

function labelledLines({ labelled, limits, scorer }: Task): string[] {
  const scoring = {
    exact: "equal the answer, ignoring letter case, spacing and a closing full stop",
    number: `be a number within ${scorer.kind === "number" ? scorer.tolerance : 0} of the answer`,
    json: "be JSON that equals the answer",
  };
  const lines = [
    labelled &&
      `The read-only ${TRAIN_FILE} holds ${labelled.trainItems} items, each with an "input" and an "answer". A reply must ${scoring[scorer.kind]}.`,
    limits.allowSft &&
      'Under [train] you may set method = "sft". Each step then trains on the "prompt" and "answer" of groups_per_step × group_size examples, and reward is not needed.',
  ];
  return lines.filter((line) => typeof line === "string");
}

function describeExample({ prompt, calls, answer }: Example): string {
  const steps = calls.map((call) => `${call.name}(${Object.values(call.arguments).join(", ")}) gives ${call.result}.`);
  return [prompt, ...steps, `Answer: ${answer}`].join(" ");
}
