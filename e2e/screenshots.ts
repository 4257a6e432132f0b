/** npm run screenshots: makes the manual's pictures from this home. It launches a nano run if there is none. */
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { DEFAULT_RUN_CONFIG, NANO_AGENT } from "@trainwright/core";
import { ROOT, readEnv, SERVICES } from "@trainwright/services";
import { follow } from "../apps/cli/src/follow.ts";
import { reportErrors } from "../apps/cli/src/report-errors.ts";
import { type Connection, withServices } from "../apps/cli/src/with-api.ts";
import { CHROMIUM_FLAGS, ensureChromium, findChromium } from "./support/chromium.ts";
import { logIn } from "./support/log-in.ts";

const { steps } = DEFAULT_RUN_CONFIG;

interface Shot {
  name: string;
  path: string;
  /** The text that the page shows last. */
  last: string;
  isDark?: boolean;
  hasNoCurve?: boolean;
}

async function wholeRun(connection: Connection): Promise<string> {
  const { runs } = connection.api;
  const stored = (await runs.list()).find(
    (run) => run.agent === NANO_AGENT && run.mode === "train" && run.stepsDone === steps,
  );
  return (stored ?? (await follow(connection, (await runs.launch({ config: {} })).runId))).runId;
}

await reportErrors(() =>
  withServices([...SERVICES], async (connection) => {
    const runId = await wholeRun(connection);
    const [repaired] = (await connection.api.runs.episodes({ runId })).filter(
      ({ attempts, uplift }) => attempts === 2 && Number(uplift) > 0.5,
    );
    const stored = await connection.api.runs.list();
    const modelId = stored.find(({ result }) => result)?.result?.jobId;
    const hasBoard = stored.some(({ mode }) => mode === "evaluate");
    const playbookId = (await connection.db.revision.findFirst({ orderBy: { step: "desc" } }))?.runId;
    const ranges = `${runId}:1-5,${runId}:${steps - 4}-${steps}`;
    const shots: Shot[] = [
      { name: "run", path: `/runs/${runId}`, last: "By family" },
      { name: "compare", path: `/compare?sides=${ranges}&qualityWeight=0.1`, last: "Would be" },
      { name: "episode", path: `/episodes/${repaired?.episodeId}`, last: "hidden items.", isDark: true },
      ...(modelId ? [{ name: "model", path: `/jobs/${modelId}`, last: "TF-IDF", hasNoCurve: true }] : []),
      ...(playbookId ? [{ name: "playbook", path: `/runs/${playbookId}`, last: "Edit and fork" }] : []),
      ...(hasBoard ? [{ name: "leaderboard", path: "/leaderboard", last: "The starting job", hasNoCurve: true }] : []),
    ];

    await ensureChromium(readEnv());
    const browser = await chromium.launch({ executablePath: findChromium(readEnv()), args: CHROMIUM_FLAGS });
    for (const { name, path, last, isDark, hasNoCurve } of shots) {
      const viewport = { width: 1280, height: name === "leaderboard" ? 480 : 960 };
      const page = await browser.newPage({ colorScheme: isDark ? "dark" : "light", viewport });
      await logIn(page.context(), connection.addresses);
      await page.goto(connection.addresses.webUrl + path);
      await page.getByText(last).first().waitFor();
      if (!hasNoCurve) await page.locator("circle[data-series]").first().waitFor();
      if (name === "episode")
        await page.getByText("Submitted a valid job").evaluate((end) => end.closest("[role=log]")?.scrollTo(0, 1e6));
      await page.screenshot({ path: join(ROOT, `docs/images/${name}.png`) });
    }
    await browser.close();
  }),
);
