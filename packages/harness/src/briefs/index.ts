import type { BriefName, EpisodeSettings } from "@trainwright/core";
import type { Brief } from "./brief.ts";
import { diagnosisBrief } from "./diagnosis.ts";
import { labBrief } from "./lab.ts";
import { nanoBrief } from "./nano.ts";
import { standardBrief } from "./standard.ts";

/** Each brief's versions, from the first. No run starts on the lab's first, and one that has goes on by today's rules. */
const BRIEFS: Record<BriefName, readonly Brief[]> = {
  nano: [nanoBrief],
  standard: [standardBrief],
  lab: [labBrief, labBrief, diagnosisBrief],
};

export function briefOf({ brief, briefVersion }: EpisodeSettings): Brief {
  const found = BRIEFS[brief][briefVersion - 1];
  if (!found) throw new Error(`There is no version ${briefVersion} of the brief ${brief}`);
  return found;
}
