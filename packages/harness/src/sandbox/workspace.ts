/** The folder that a sandbox sees. */
import { mkdtempSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Files } from "@trainwright/core";

const PREFIX = "trainwright-job-";

export const newWorkspace = (): string => mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));

export const removeWorkspace = (workspace: string): Promise<void> => rm(workspace, { recursive: true, force: true });

export async function fillWorkspace(workspace: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(Files.parse(files))) {
    await mkdir(dirname(join(workspace, path)), { recursive: true });
    await writeFile(join(workspace, path), content);
  }
}

/** Removes the workspaces of workers that were killed. */
export async function removeAbandonedWorkspaces(): Promise<void> {
  for (const name of (await readdir(tmpdir())).filter((each) => each.startsWith(PREFIX))) {
    try {
      process.kill(Number.parseInt(name.slice(PREFIX.length), 10), 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ESRCH")
        await removeWorkspace(join(tmpdir(), name)).catch(() => {});
    }
  }
}
