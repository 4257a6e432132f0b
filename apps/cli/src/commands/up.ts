import { plural } from "@trainwright/core";
import { readEnv } from "../env.ts";
import { podsOf } from "../pods.ts";
import { SERVICES } from "../services/stack.ts";
import { withApi } from "../with-api.ts";

export async function up(): Promise<void> {
  await withApi([...SERVICES], async ({ api, addresses, changes }) => {
    const isFirstStart = (await api.runs.list()).length === 0;
    const first = isFirstStart ? await api.runs.launch({ config: { name: "First nano run" } }) : null;
    console.log(`\nTrainwright is running at ${addresses.webUrl}`);
    if (first) console.log(`Your first run is training: ${addresses.webUrl}/runs/${first.runId}`);
    console.log(`Data and logs are in ${readEnv().TRAINWRIGHT_HOME}. Ctrl-C stops everything.`);
    for await (const _ of changes());
    console.error("\nStopping…");
    const pods = await podsOf(api);
    if (pods.length > 0) {
      console.error(
        `${plural(pods.length, "pod")} will wait 20 minutes for a restart. To end them now: trainwright stop`,
      );
    }
  });
}
