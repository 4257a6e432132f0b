import { MAX_SEED } from "@trainwright/core";
import { Command, InvalidArgumentError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { doctor } from "./commands/doctor.ts";
import * as jobs from "./commands/jobs.ts";
import * as runs from "./commands/runs.ts";
import * as tasks from "./commands/tasks.ts";
import { up } from "./commands/up.ts";
import { reportErrors } from "./report-errors.ts";

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_SEED) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_SEED}.`);
}

function command(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option("--json", "print the result as one JSON value");
}

function launching(launcher: Command): Command {
  return launcher
    .option("--steps <n>", "how many times to update the agent", wholeNumber)
    .option("--seed <n>", "seeds the agent's sampling and its jobs", wholeNumber);
}

const program = new Command("trainwright")
  .description("Trains an agent that trains models.")
  .version(manifest.version)
  .exitOverride();

program.command("up").description("start everything, and serve the web app").action(up);
command(program, "doctor", "check the services, the sandbox, the GPU and keys").action(doctor);
launching(command(program, "run <preset-or-file>", "launch a run, and follow it to the end")).action(runs.run);
command(program, "resume <run>", "take a run up again, and follow it to the end").action(runs.resume);
launching(command(program, "fork <run>", "launch a run from another's checkpoint, and follow it"))
  .option("--from <step>", "the checkpoint to start from (default: the latest)", wholeNumber)
  .action(runs.fork);
command(program, "pause <run>", "start nothing new in a run").action(runs.transition("pause"));
command(program, "cancel <run>", "stop a run for good").action(runs.transition("cancel"));
command(program, "runs", "list runs").action(runs.list);

const task = program.command("task").description("look at tasks");
command(task, "list", "list tasks").action(tasks.list);
command(task, "example <task> <dir>", "write a task's reference job")
  .option("--force", "replace files that are there")
  .action(tasks.example);

const job = program.command("job").description("try a job written by hand");
const taskOption = ["--task <task>", "a task's name, or a family's for its first task"] as const;
command(job, "check <dir>", "probe a job")
  .requiredOption(...taskOption)
  .action(jobs.check);
command(job, "run <dir>", "probe, train and score a job")
  .requiredOption(...taskOption)
  .option("--seed <n>", "seeds the examples and the sampling", wholeNumber)
  .action(jobs.run);

await reportErrors(() => program.parseAsync());
