/** A small model that guesses at once. Other weights guess otherwise, so scores differ and groups have a signal. */
import { deriveSeed, type Message } from "@trainwright/core";
import { BUILT_IN_TASKS } from "@trainwright/tasks";
import { contextTokensOf, requireRoom, textOf, tokenize, type Weights } from "./models.ts";

interface ChatRequest {
  model: string;
  messages: Message[];
  choices?: string[];
}

const guesses = new Map<string, string[]>();

/** A built-in task is known by its system prompt, and its examples give answers that are sometimes right. */
function guessesFor([system]: Message[]): string[] {
  const prompt = String(system?.content);
  if (!guesses.has(prompt)) {
    const examples = BUILT_IN_TASKS.find(({ systemPrompt }) => systemPrompt === prompt)?.devExamples(8);
    guesses.set(prompt, examples?.map(({ answer }) => answer) ?? ["Ana", "Ben"]);
  }
  return guesses.get(prompt) ?? [];
}

export function complete(weights: Weights, { model, messages, choices = guessesFor(messages) }: ChatRequest) {
  const [name = "", digest] = model.split("@");
  if (digest) weights.get(digest);
  const prompt = tokenize(textOf(messages));
  if (!digest) requireRoom(prompt.length, contextTokensOf(name));
  const content = String(choices[deriveSeed(model, prompt.join()) % choices.length]);
  const choice = { message: { role: "assistant", content }, finish_reason: "stop", token_ids: tokenize(content) };
  const usage = { prompt_tokens: prompt.length, completion_tokens: choice.token_ids.length };
  return { choices: [{ ...choice, confidence: 1 / choices.length }], prompt_token_ids: prompt, usage };
}
