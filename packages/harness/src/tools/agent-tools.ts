import {
  attemptsIn,
  type EpisodeSettings,
  formatScore,
  readFile,
  WorkspacePath,
  workspaceProblem,
} from "@trainwright/core";
import { z } from "zod";
import { briefOf } from "../briefs/index.ts";
import { type AgentTool, done, failed, type Result, type ToolContext, tool, type Undescribed } from "./tool.ts";

const MAX_DATA_CHARS = 16_000;

const noSuchFile = (path: string) => failed(`There is no file ${path}.`);
const readOnly = (path: string) => failed(`${path} is read-only.`);
const path = z
  .string()
  .overwrite((text) => text.replace(/^\.\//, ""))
  .check((context) => {
    const message = WorkspacePath.safeParse(context.value).error?.issues[0]?.message;
    if (message) context.issues.push({ code: "custom", message, input: context.value });
  });

function write(path: string, content: string, { task, files, settings }: ToolContext): Result {
  if (Object.hasOwn(task.files, path) || task.instance?.isFixed?.(path)) return readOnly(path);
  // The task's files take up their paths, but count against no limit.
  const reserved = Object.fromEntries(Object.keys(task.files).map((each) => [each, ""]));
  const limits = { ...settings, maxFiles: settings.maxFiles + Object.keys(reserved).length };
  const problem = workspaceProblem({ ...files, ...reserved, [path]: content }, limits);
  return problem ? failed(problem) : { ...done(`Wrote ${path}.`), wrote: { path, content } };
}

/** A data file can be far larger than a context. */
function beginningOf(text: string): string {
  if (text.length <= MAX_DATA_CHARS) return text;
  const shown = text.slice(0, text.lastIndexOf("\n", MAX_DATA_CHARS) + 1 || MAX_DATA_CHARS);
  return `${shown}[${text.length - shown.length} more characters are not shown. environment.py can read them all.]`;
}

const TOOLS: readonly Undescribed[] = [
  tool("list_files", {}, (_, { task, files }) =>
    done(
      Object.keys({ ...files, ...task.files })
        .sort()
        .join("\n") || "The workspace is empty.",
    ),
  ),
  tool("read_file", { path }, (args, { task, files }) => {
    const data = readFile(task.files, args.path);
    const content = data === undefined ? readFile(files, args.path) : beginningOf(data);
    return content === undefined ? noSuchFile(args.path) : done(content);
  }),
  tool("write_file", { path, content: z.string() }, (args, context) => write(args.path, args.content, context)),
  tool("edit_file", { path, old_text: z.string().min(1), new_text: z.string() }, (args, context) => {
    if (Object.hasOwn(context.task.files, args.path)) return readOnly(args.path);
    const parts = readFile(context.files, args.path)?.split(args.old_text);
    if (!parts) return noSuchFile(args.path);
    if (parts.length !== 2) {
      return failed(`old_text must occur exactly once in ${args.path}, but it occurs ${parts.length - 1} times.`);
    }
    return write(args.path, parts.join(args.new_text), context);
  }),
  tool("get_baseline_scores", {}, (_, context) =>
    done(
      context.task.limits.baseModels.map((model) => `${model}: ${formatScore(context.baselines[model])}`).join("\n"),
    ),
  ),
  tool("submit_job", {}, async (_, context) => {
    const errors = await context.probe(context.files);
    if (errors.length === 0) return { ...done("The job is valid, and will be trained."), attempt: { errors } };
    const left = context.settings.maxAttempts - attemptsIn(context.events).length - 1;
    const lines = ["The probe refused the job:", ...errors.map((error) => `- ${error}`), `Attempts left: ${left}`];
    return { content: lines.join("\n"), isError: true, attempt: { errors } };
  }),
];

export function enabledTools(settings: EpisodeSettings): AgentTool[] {
  const { toolTexts, labTools = [] } = briefOf(settings);
  const chosen = TOOLS.filter(({ name }) => settings.tools.some((each) => each === name));
  return [...chosen, ...labTools].flatMap((each) => {
    const description = toolTexts[each.name];
    return description ? { ...each, description } : [];
  });
}
