import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ensureRuntime, ROOT, readEnv, runProgram } from "@trainwright/services";

/** Runs the code in a downloaded folder's README, which uses plain transformers and PEFT, on these inputs. */
export async function repliesByModelCard(folder: string, inputs: string[]): Promise<string[]> {
  const card = await readFile(join(folder, "README.md"), "utf8");
  const code = card.match(/```python\n(.*?)```/s)?.[1]?.replace("CHECKOUT/", ROOT);
  const script = `${code}\nimport json, sys\nprint(json.dumps([reply_to(text) for text in json.loads(sys.argv[1])]))`;
  await writeFile(join(folder, "model_card.py"), script);
  const output = await runProgram([await ensureRuntime(readEnv()), "-m", "model_card", JSON.stringify(inputs)], {
    cwd: folder,
  });
  return JSON.parse(output.trimEnd().split("\n").at(-1) ?? "");
}
