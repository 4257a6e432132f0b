import type { Example, Task } from "@trainwright/tasks";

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
    `The model's tools: ${tools.join(" ")}`,
    `Base models: ${limits.baseModels.join(", ")}`,
    `Limits: steps ${limits.maxSteps}, groups_per_step ${limits.maxGroupsPerStep}, group_size ${limits.maxGroupSize}, max_turns ${limits.maxTurns}, max_tokens ${limits.maxTokens}, lora_rank ${limits.allowFullTraining ? 0 : 1} to ${limits.maxLoraRank}; ${limits.maxContextTokens} tokens a rollout, ${limits.timeLimitSeconds} s of training, ${limits.callSeconds} s a call and ${limits.memoryMb} MB for environment.py.`,
    ...task.devExamples.map((example) => `Example: ${describeExample(example)}`),
  ].join("\n");
}

function describeExample({ prompt, calls, answer }: Example): string {
  const steps = calls.map((call) => `${call.name}(${Object.values(call.arguments).join(", ")}) gives ${call.result}.`);
  return [prompt, ...steps, `Answer: ${answer}`].join(" ");
}
