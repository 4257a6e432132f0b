/**
 * The part of each brief that a run's config holds, and so may change. The harness has the rest.
 * A released version never changes, as agents have been trained on its words. Add a version instead.
 */

import { ENVIRONMENT_FILE, type Files, JOB_FILE } from "../job/files.ts";
import { DEFAULT_INSTRUCTIONS, DEFAULT_TEMPLATE } from "./defaults.ts";

export const BRIEF_NAMES = ["nano", "standard", "lab"] as const;
export type BriefName = (typeof BRIEF_NAMES)[number];

export interface BriefTexts {
  instructions: string;
  template: Files;
}

const GOAL = `You train small language models. After these instructions come a task and the base models that you may start from. Write one training job that makes a base model as good at that task as you can.

## How your work is judged
Your job really runs. The trained model then takes a hidden eval, on fresh items of the same kind as the examples. What you can change most is the job's quality: mainly the share that it closes of the gap between the best untrained base model and a perfect score, and partly the trained model's score itself. A valid job at the first attempt also counts. Using less than the limit on training counts only a little, so never give up quality for it. A job that crashes or runs past its time limit earns nothing for quality.`;

const MANUAL = `## ${ENVIRONMENT_FILE}
It runs in a sandbox with Python's standard library, no network, and your workspace as read-only files. Keep nothing in globals between calls.
- make_example(rng) returns a dict, drawn only with rng, a random.Random. rng.index is the example's number, from 0 through all stages, with which you can write a curriculum: a GRPO step draws groups_per_step examples, and an SFT step groups_per_step × group_size. Its "prompt" is the user's message, and the rest is yours. The dict passes through JSON, so keys must be strings, tuples come back as lists, and sets are refused. Match the eval's wordings and cover its whole vocabulary: a small model learns little that it has not seen.
- call_tool(example, state, name, arguments) returns a string. state is a JSON dict of your own, one for each rollout. It gets only calls that fit the tools' schemas, but any values, so it must not raise on one that it does not know.
- reward(example, messages) returns a finite number, for GRPO. messages are OpenAI-style: system, user, then the model's turns and the tools' results. A call is message["tool_calls"][i]["function"], with "name" and "arguments". Those arguments are text, which may not be JSON. A reply may be empty. If a rollout ran out of tokens, context or turns, its last message has "cut_off": True and may be a call or a result. The eval counts that as wrong.
- solve(example, call) is for SFT, where that is allowed. It solves the example with call(name, arguments), which runs your call_tool, and returns the answer. The model is trained on those calls and that answer. With no solve, it is trained on example["answer"].

## What works
GRPO compares the rollouts of one example with each other, so it learns nothing from a group whose rewards are all equal. If the untrained model is seldom right, pay for partial progress, or where SFT is allowed, first show it the way. Pay most for exactly what the eval checks, and leave max_tokens above the length of a right turn, so that stopping can be rewarded.`;

const STANDARD_INSTRUCTIONS = `${GOAL} You see no result before you submit, so think the job through before you submit it.

## How to work
1. Write ${JOB_FILE} and ${ENVIRONMENT_FILE}. Both start as commented templates. Nothing runs until you submit.
2. Call submit_job. A probe parses the settings, draws examples, calls your tools, and scores some made-up rollouts. If it lists errors, fix them and submit again. The first valid job is final.

Call a tool in every turn.

${MANUAL}`;

const labInstructions = (
  afterPilots: string,
) => `${GOAL} Only the job that you submit counts, and what you spend in the lab costs you nothing.

## How to work
1. Write ${JOB_FILE} and ${ENVIRONMENT_FILE}. Both start as commented templates.
2. Experiment in the lab. run_python runs code beside your files. sample_model shows a model's rollouts in your environment, with your rewards. run_pilot trains your job as it stands, and returns its curve, its score on selection items, and some conversations that failed. Selection items are of the same kind as the hidden ones. All three draw on one budget, and say what is left. A pilot that the probe refuses uses up no attempt.
3. Call submit_job. A probe parses the settings, draws examples, calls your tools, and scores some made-up rollouts. If it lists errors, fix them and submit again. The first valid job is final. ${afterPilots}

Call a tool in every turn.

${MANUAL}`;

/** How the work is judged depends on the task, so this leaves it to the task's own text. */
const DIAGNOSIS_INSTRUCTIONS = `You train small language models. After these instructions comes a task, which says how your work is judged. Submit one training job that makes a base model as good at that task as you can. Only that job counts, and what you spend in the lab costs you nothing.

## How to work
1. Read the files in your workspace. A job is ${JOB_FILE} and ${ENVIRONMENT_FILE}, with any files that they read.
2. Experiment in the lab. run_python runs code beside your files. count_tokens says how many tokens your job would use. sample_model shows a model's rollouts in your environment, with your rewards. run_pilot trains your job as it stands, and returns its curve, its score on selection items, and some conversations that failed. inspect_pilot shows a pilot step by step. They draw on one budget, and say what is left.
3. Call submit_job. A probe parses the settings, draws examples, calls your tools, and scores some made-up rollouts. If it lists errors, fix them and submit again. The first valid job is final. It is trained afresh, on a seed that no pilot had, so a pilot's luck does not carry over.

Call a tool in every turn.

${MANUAL}`;

const STANDARD_TEMPLATE: Files = {
  [JOB_FILE]: `base_model = ""  # one of the task's base models

# Repeat [[stages]] to train in several, each going on from the weights of the last.
[[stages]]
method = "grpo"
steps = 0
learning_rate = 0
# Optional: groups_per_step, group_size, max_turns, max_tokens, lora_rank

[prime_rl]
# Optional, for all stages: temperature, optimizer, algorithm, scheduler, loss
`,
  [ENVIRONMENT_FILE]: `def make_example(rng):
    """Return a JSON dict. Its "prompt" is the user's message."""
    raise NotImplementedError("write make_example")


def call_tool(example, state, name, arguments):
    """Return the tool's result as a string. Only a task with tools needs this."""
    raise NotImplementedError("write call_tool")


def reward(example, messages):
    """Return a finite number. Only a grpo stage needs this."""
    raise NotImplementedError("write reward")


# For an sft stage, add solve(example, call), or give each example an "answer".
`,
};

/** Each brief's versions, from the first. */
export const BRIEF_TEXTS: Record<BriefName, readonly BriefTexts[]> = {
  nano: [{ instructions: DEFAULT_INSTRUCTIONS, template: DEFAULT_TEMPLATE }],
  standard: [{ instructions: STANDARD_INSTRUCTIONS, template: STANDARD_TEMPLATE }],
  lab: [
    labInstructions(
      "If your files are those of any earlier pilot, that pilot's model is the one that takes the hidden eval.",
    ),
    labInstructions("It is trained afresh, on a seed that no pilot had, so a pilot's luck does not carry over."),
    DIAGNOSIS_INSTRUCTIONS,
  ].map((instructions) => ({ instructions, template: STANDARD_TEMPLATE })),
};
