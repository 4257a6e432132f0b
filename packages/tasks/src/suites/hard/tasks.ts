/** The tasks of the suite `hard`. */
import type { Task } from "../../task.ts";
import { choosingData } from "./choosing-data.ts";
import { dirtyData } from "./dirty-data.ts";
import { hardTask } from "./hard-task.ts";
import { repair } from "./repair.ts";
import { shortcut } from "./shortcut.ts";

export const HARD_TASKS: Task[] = [repair, dirtyData, shortcut, choosingData].map((kind) => hardTask(kind));
