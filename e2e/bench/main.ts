/** npm run bench -- NAME [--json] */
import { availableParallelism, cpus } from "node:os";
import { Argument, Command, Option } from "commander";
import { printResult } from "../../apps/cli/src/output.ts";
import { reportErrors } from "../../apps/cli/src/report-errors.ts";
import { bill } from "./bill.ts";
import { dashboard } from "./dashboard.ts";
import { hiddenEval } from "./eval.ts";
import { faults } from "./faults.ts";
import { hardSuite } from "./hard/admission.ts";
import { watchStolenShare } from "./harness.ts";
import { learning } from "./learning.ts";
import { live } from "./live.ts";
import { memory } from "./memory.ts";
import { realAgent } from "./real-agent.ts";
import { realData } from "./real-data.ts";
import { realModel } from "./real-model.ts";
import { realStep } from "./real-step.ts";
import { realTools } from "./real-tools.ts";
import { sft } from "./sft.ts";
import { start } from "./start.ts";
import { stragglers } from "./stragglers.ts";
import { quickSuite } from "./suite.ts";
import { realSuite } from "./suite-real.ts";
import { trainer } from "./trainer.ts";

export interface Measurement {
  value: number;
  unit: string;
  meetsTarget: boolean;
  details: object;
  text: string;
}

const SUITES = {
  hard: hardSuite,
  quick: quickSuite,
  real: realSuite,
} satisfies Record<string, () => Promise<Measurement>>;

export interface BenchOptions {
  json?: boolean;
  data?: string;
  suite: keyof typeof SUITES;
}

const BENCHMARKS = {
  learning,
  suite: ({ suite }) => SUITES[suite](),
  "real-model": realModel,
  "real-agent": realAgent,
  "real-tools": realTools,
  "real-step": realStep,
  "real-data": realData,
  memory,
  faults,
  sft,
  eval: hiddenEval,
  trainer,
  stragglers,
  bill,
  dashboard,
  live,
  start,
} satisfies Record<string, (options: BenchOptions) => Promise<Measurement>>;

const program = new Command("npm run bench --")
  .exitOverride()
  .addArgument(new Argument("<name>").choices(Object.keys(BENCHMARKS)))
  .option("--json", "print the result as one JSON value")
  .option(
    "--data <folder>",
    "for real-step, the folder that holds banking77's train.csv; for real-data, sft and eval, the one above it",
  )
  .addOption(new Option("--suite <name>", "for suite, the one to play").choices(Object.keys(SUITES)).default("quick"))
  .action(async (name: keyof typeof BENCHMARKS, options: BenchOptions) => {
    const stolenSince = watchStolenShare();
    const { text, details, ...result } = await BENCHMARKS[name](options);
    const stolenShare = stolenSince();
    const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
    const stolen = `The host took ${Math.round(100 * stolenShare)}% of the time that this machine wanted to compute.`;
    const verdict = `${name}: ${result.value} ${result.unit} on ${machine}; target ${result.meetsTarget ? "met" : "missed"}`;
    printResult(options, { name, ...result, machine, stolenShare, ...details }, `${text}\n${stolen}\n${verdict}`);
    if (!result.meetsTarget) process.exitCode = 1;
  });

await reportErrors(() => program.parseAsync());
