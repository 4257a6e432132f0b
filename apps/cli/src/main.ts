import {
  BOARD_FORMATS,
  DOWNLOAD_FORMATS,
  MAIN_MODES,
  MAX_SEED,
  MODEL_KINDS,
  REASONING_EFFORTS,
  SCORER_KINDS,
  SUITE_NAMES,
  TRAINERS,
} from "@trainwright/core";
import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import { reportErrors } from "./report-errors.ts";

/** A command's code is loaded only once it has been chosen. */
function from<Module>(load: () => Promise<Module>) {
  return (name: keyof Module) =>
    async (...args: unknown[]): Promise<void> => {
      await ((await load())[name] as (...args: unknown[]) => unknown)(...args);
    };
}
const backups = from(() => import("./commands/backup.ts"));
const compute = from(() => import("./commands/compute.ts"));
const doctor = from(() => import("./commands/doctor.ts"));
const download = from(() => import("./commands/download.ts"));
const estimate = from(() => import("./commands/estimate.ts"));
const exports = from(() => import("./commands/export.ts"));
const families = from(() => import("./commands/families.ts"));
const jobs = from(() => import("./commands/jobs.ts"));
const mcp = from(() => import("./commands/mcp.ts"));
const models = from(() => import("./commands/models.ts"));
const open = from(() => import("./commands/open.ts"));
const predict = from(() => import("./commands/predict.ts"));
const runList = from(() => import("./commands/run-list.ts"));
const runs = from(() => import("./commands/runs.ts"));
const serve = from(() => import("./commands/serve.ts"));
const services = from(() => import("./commands/up.ts"));
const studies = from(() => import("./commands/studies.ts"));
const suites = from(() => import("./commands/suites.ts"));
const tasks = from(() => import("./commands/tasks.ts"));
const tokens = from(() => import("./commands/tokens.ts"));
const train = from(() => import("./commands/train.ts"));

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_SEED) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_SEED}.`);
}

function amount(text: string): number {
  if (text.trim() && Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError("It must be a number, 0 or more.");
}

function anyNumber(text: string): number {
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("It must be a number.");
}

function prices(text: string): number[] {
  if (text.split(",").length === 2) return text.split(",").map(amount);
  throw new InvalidArgumentError("It must be two numbers, such as 0.15,0.6.");
}

const repeated = (flags: string, description: string) =>
  new Option(flags, `${description}; may be repeated`).argParser((value, earlier?: string[]) => [
    ...(earlier ?? []),
    value,
  ]);
const baseModel = () => repeated("--base-model <model>", "a Hugging Face id or a folder's full path");
const budget = () => new Option("--budget <usd>", "the run pauses before it would cost more").argParser(amount);
const trainer = () => new Option("--trainer <trainer>", "what trains the job").choices(TRAINERS);
const moreSettings = () => new Option("--config <file>", "a TOML file of other settings to change");
const force = () => new Option("--force", "replace files that are there");

function command(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option("--json", "print the result as one JSON value");
}

function launching(launcher: Command): Command {
  return launcher
    .addOption(new Option("--mode <mode>", "evaluate only scores the agent").choices(MAIN_MODES))
    .option("--steps <n>", "how many batches of groups to play", wholeNumber)
    .option("--seed <n>", "seeds the agent's sampling and its jobs", wholeNumber)
    .addOption(budget());
}

const AGENT_NAMES = "openai:MODEL, anthropic:MODEL, tinker:MODEL, mcp:NAME, or a Hugging Face id";
const withAgent = (launcher: Command) => withApiSettings(launcher.option("--agent <model>", AGENT_NAMES));

function withApiSettings(launcher: Command): Command {
  return launcher
    .addOption(new Option("--reasoning-effort <effort>", "for a chat API").choices(REASONING_EFFORTS))
    .option("--base-url <url>", "the agent's endpoint, if it is not the provider's own")
    .option("--input-price <usd>", "per million of the agent's input tokens", amount)
    .option("--output-price <usd>", "per million of the agent's output tokens", amount);
}

function reading(reader: Command): Command {
  return reader
    .option("--sheet <name>", "a workbook's sheet, by its name or its number")
    .option("--header-row <n>", "the row that names the columns, from 1", wholeNumber)
    .addOption(
      new Option("--no-header", "no row does, so the columns are called 1, 2 and so on").conflicts("headerRow"),
    )
    .addOption(repeated("--input-column <name>", "a column of inputs"));
}

function withTaskSettings(setter: Command): Command {
  return setter
    .option("--description <text>", "what the model must do; it goes into the system prompt")
    .addOption(
      new Option("--scorer <kind>", "how a reply is compared (default: what fits the answers)").choices(SCORER_KINDS),
    )
    .option("--tolerance <n>", "how far off a number may be", amount)
    .option("--judge <model>", "openai:MODEL or anthropic:MODEL, which then scores free text")
    .option("--judge-price <in,out>", "USD per million of the judge's tokens", prices)
    .addOption(baseModel())
    .option("--seed <n>", "seeds the split", wholeNumber);
}

function uploading(uploader: Command): Command {
  return reading(withTaskSettings(uploader))
    .option("--answer-column <name>", "the column of answers")
    .option("--test <file>", "hidden items of your own")
    .option("--skip-bad-rows", "leave out the rows that cannot be read, and list them");
}

const program = new Command("trainwright")
  .description("Trains an agent that trains models.")
  .version(manifest.version)
  .exitOverride();

program
  .command("up")
  .description("start everything, and serve the web app")
  .option("--detach", "go on in the background")
  .action(services("up"));
command(program, "down", "stop everything that up, or any other command, has started").action(services("down"));
command(program, "open", "print a link that logs a browser in, and open it").action(open("open"));
program.command("migrate").description("bring the database to this version's schema").action(services("migrate"));
command(program, "doctor", "check the services, the sandbox, the GPU and keys")
  .option("--cloud", "try each link to Tinker and Runpod alone, cheapest first")
  .option("--budget <usd>", "about 1; without it, only the keys and the image are tried", amount)
  .addOption(new Option("--trainer <trainer>", "built-in leaves out prime-rl, and rents one GPU").choices(TRAINERS))
  .addOption(moreSettings())
  .option("--report <file>", "where the report goes (default: trainwright-cloud-report.md)")
  .action(doctor("doctor"));
withAgent(launching(command(program, "run <preset-or-file>", "launch a run, and follow it to the end"))).action(
  runs("run"),
);
withAgent(
  launching(command(program, "estimate <preset-or-file>", "say what a run would cost and take, and spend nothing")),
).action(estimate("estimate"));
command(program, "study <file>", "play a config with several seeds and settings, under one budget")
  .addOption(budget())
  .action(studies("launch"));
command(program, "resume <run>", "take a run or a study up again, and follow it to the end")
  .addOption(budget())
  .action(runs("resume"));
launching(command(program, "fork <run>", "launch a run from another's checkpoint, and follow it"))
  .option("--from <step>", "the checkpoint to start from (default: the latest)", wholeNumber)
  .addOption(moreSettings())
  .action(runs("fork"));
command(program, "imitate <run...>", "start an agent from the best episodes of these runs, by SFT")
  .requiredOption("--agent <model>", "a Hugging Face id, a folder's full path, or tinker:MODEL")
  .option("--min-reward <r>", "take every episode that earned this (default: each task's best quarter)", anyNumber)
  .option("--tasks <a,b>", "only these tasks or families (default: all but the held-out ones)")
  .option("--steps <n>", "how many batches to train on (default: two epochs, and at least 30)", wholeNumber)
  .option("--seed <n>", "seeds the adapter and the order of the episodes", wholeNumber)
  .addOption(budget())
  .addOption(moreSettings())
  .action(runs("imitate"));
command(program, "pause <run>", "start nothing new in a run or a study").action(runs("pause"));
command(program, "cancel <run>", "stop a run or a study for good").action(runs("cancel"));
command(program, "stop", "pause every run, cancel every job written by hand, and end every pod").action(
  compute("stop"),
);
command(program, "nodes", "list the nodes, the queue and what an hour costs").action(compute("nodes"));
command(program, "benchmark", "time the reference job on each of Runpod's GPU types, with each base model")
  .addOption(budget().makeOptionMandatory())
  .addOption(trainer().default("prime-rl"))
  .addOption(repeated("--gpu <type>", "Runpod's id of a GPU type"))
  .addOption(baseModel())
  .option("--task <task>", "whose reference job it is (default: multi-hop-full)")
  .action(compute("benchmark"));
command(program, "runs", "list runs").action(runList("list"));
program
  .command("export <run>")
  .description("write the episodes, retrospective or config of a run or a study")
  .addOption(
    new Option(
      "--format <format>",
      "csv, parquet or jsonl (with transcripts) for episodes, md for the retrospective, toml for the config",
    )
      .choices(["csv", "jsonl", "parquet", "md", "toml"])
      .default("csv"),
  )
  .option("--out <file>", "in place of stdout")
  .addOption(force())
  .action(exports("write"));
command(program, "backup <file>", "write all runs, tasks and weights to one file")
  .addOption(force())
  .action(backups("backup"));
command(program, "restore <file>", "load a backup into a home that has no runs or tasks").action(backups("restore"));
command(program, "leaderboard", "rank the agents and checkpoints that have been evaluated")
  .addOption(new Option("--format <format>", "a table to publish").choices(BOARD_FORMATS))
  .action(suites("leaderboard"));
withApiSettings(command(program, "evaluate", "play a suite with an agent or a checkpoint, and rank it"))
  .argument("[agent]", AGENT_NAMES)
  .addOption(new Option("--suite <name>", "the contest").choices(SUITE_NAMES).makeOptionMandatory())
  .option("--checkpoint <run[:step]>", "in place of an agent (default step: the latest)")
  .option("--seed <n>", "seeds the agent's sampling and its jobs", wholeNumber)
  .addOption(budget())
  .addOption(moreSettings())
  .action(suites("evaluate"));
const suite = program.command("suite").description("see the contests");
command(suite, "list", "list suites").action(suites("list"));
command(suite, "compare <run> <other>", "compare two evaluations, instance by instance").action(suites("compare"));
program
  .command("mcp")
  .description("let an MCP client play episodes, over stdio")
  .addOption(moreSettings())
  .action(mcp("mcp"));

withAgent(
  uploading(
    command(program, "train <file>", "go from a file of inputs and answers, or hf:OWNER/NAME, to a trained model"),
  ),
)
  .requiredOption("--out <dir>", "where the model goes")
  .option("--name <name>", "names the task and the model; a name in use gets its next version (default: from the file)")
  .option("--minutes <n>", "bounds all that comes before any agent", amount)
  .addOption(new Option("--only <kind>", "the one kind of model to deliver").choices(MODEL_KINDS))
  .option("--encoder <model>", "the classifier's sentence encoder")
  .option("--compare <model>", "openai:MODEL or anthropic:MODEL, to score beside the result")
  .option("--compare-price <in,out>", "USD per million of its tokens", prices)
  .option("--hours <h>", "how long the agent may try to beat the other models (default: 1)", amount)
  .option("--budget <usd>", "the most that calls to APIs may cost", amount)
  .option("--tries <n>", "the most jobs that the agent may write (default: 10)", wholeNumber)
  .addOption(force())
  .action(train("train"));
command(program, "download <model>", "write a model, or a run's agent, as a folder")
  .addOption(
    new Option("--format <format>", "gguf is Q8_0, with an Ollama Modelfile; playbook is an Agent Skill")
      .choices([...DOWNLOAD_FORMATS, "playbook"])
      .default("adapter"),
  )
  .requiredOption("--out <dir>", "where the model goes")
  .option("--step <n>", "the agent's checkpoint (default: the latest)", wholeNumber)
  .addOption(force())
  .action(download("download"));
reading(command(program, "predict <model> <file>", "write a file's rows, with what a model predicts"))
  .option("--out <file>", "where they go, in the format that its name ends in (default: CSV on stdout)")
  .addOption(force())
  .action(predict("predict"));
command(program, "serve <model>", "serve a model through OpenAI's chat API, on loopback")
  .option("--port <n>", "0 takes any that is free", wholeNumber, 8000)
  .action(serve("serve"));

const task = program.command("task").description("list, add and change tasks");
command(task, "list", "list tasks").action(tasks("list"));
uploading(
  command(
    task,
    "add <file>",
    "make a task from a file of inputs and answers, hf:OWNER/NAME, an environment (FILE.py), reasoning-gym:NAME or verifiers:TASKSET",
  ),
)
  .addOption(repeated("--option <key=value>", "for reasoning-gym or verifiers: a setting in its config"))
  .option("--package <spec>", "for verifiers: the taskset's package, as pip takes it")
  .requiredOption("--name <name>", "the task's name")
  .option("--preview", "show how the file reads, and save nothing")
  .action(tasks("add"));
command(task, "items <name>", "list the items of a task from a file, with their splits").action(tasks("items"));
command(task, "delete <name>", "delete a task that you added, with its items").action(tasks("remove"));
command(task, "rename <name> <new-name>", "rename a task that you added").action(tasks("rename"));
withTaskSettings(command(task, "copy <name> <new-name>", "copy a task that you added, with other settings")).action(
  tasks("copy"),
);
command(task, "example <task> <dir>", "write a task's reference job")
  .addOption(baseModel())
  .addOption(force())
  .action(tasks("example"));

const model = program.command("model").description("list, promote and delete named models");
command(model, "list", "list every version of every named model").action(models("list"));
command(model, "keep <job>", "name a job's model as its task's next version, so that it outlives its run").action(
  models("keep"),
);
command(model, "promote <name@version>", "make a version the one that its name alone means").action(models("promote"));
command(model, "delete <name@version>", "delete a version").action(models("remove"));

const family = program.command("family").description("write a family of tasks that need tools");
command(family, "new <file>", "start a family's TypeScript module").addOption(force()).action(families("start"));
command(family, "check <file>", "try a family's items, solver and reference job").action(families("check"));
command(family, "add <file>", "check a family, and store it for runs to use").action(families("add"));
command(family, "remove <name>", "remove a family that you added; its results stay").action(families("remove"));

const token = program.command("token").description("make and revoke API tokens");
command(token, "create <name>", "make a token, and print it this once")
  .option("--read-only", "it may read results, and change nothing")
  .action(tokens("create"));
command(token, "list", "list tokens").action(tokens("list"));
command(token, "revoke <name>", "refuse a token from now on").action(tokens("revoke"));

const job = program.command("job").description("try a job written by hand");
const taskOption = ["--task <task>", "a task's name, or a family's for its first task"] as const;
command(job, "check <dir>", "probe a job")
  .requiredOption(...taskOption)
  .addOption(baseModel())
  .action(jobs("check"));
command(job, "run <dir>", "probe, train and score a job")
  .requiredOption(...taskOption)
  .addOption(baseModel())
  .option("--seed <n>", "seeds the examples and the sampling", wholeNumber)
  .addOption(trainer())
  .action(jobs("run"));
command(job, "list", "list the jobs written by hand").action(jobs("list"));
command(job, "delete <job>", "delete a job written by hand, with its model").action(jobs("remove"));
command(job, "export <dir-or-job>", "write a job as a standalone verifiers environment, with prime-rl's TOML")
  .requiredOption("--out <dir>", "where the environment goes")
  .option(...taskOption)
  .addOption(baseModel())
  .option("--seed <n>", "seeds the examples", wholeNumber)
  .addOption(force())
  .action(jobs("exportJob"));

await reportErrors(() => program.parseAsync());
