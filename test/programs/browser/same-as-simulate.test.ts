// What the page's worker runs must be what `tidemark drill --simulate` runs. SESSIONS=100 makes the long run.
import { join } from "node:path";
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { builtInDrills } from "@tidemark/drills/node";
import { Dice } from "@tidemark/simulator";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark } from "../../support/command.ts";
import { launchBrowser } from "./support/launch.mjs";
import { button, courseFile, open, region } from "./support/open-page.ts";

const SESSIONS = Number(process.env.SESSIONS ?? 4);
const CLICKS = 40;

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

async function simulated(...drills: string[]) {
  const { stdout, stderr } = await tidemark("drill", ...drills, "--simulate", "--no-remedies", "--json");
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

/** Gives the page `runDrill`, which asks a worker as the page's own code does. */
async function addRunDrill(page: Page) {
  const contents = `
    import { proxy } from "comlink";
    import { loadSimulator, startSimulator } from "./packages/dashboard/src/page/backends/simulator.ts";
    const simulator = loadSimulator().then(() => ({ worker: startSimulator() }));
    window.runDrill = async (request) => JSON.stringify(await (await simulator).worker.runDrill(request, proxy(() => {})));`;
  const { outputFiles } = await build({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, write: false });
  await page.evaluate(outputFiles[0].text);
}

test("every built-in drill without apps gives the same report in the browser", { timeout: 600_000 }, async () => {
  const drills = builtInDrills().filter(({ apps }) => !apps);
  const expected = simulated(...drills.map(({ name }) => name));
  const page = await open(browser, `${await courseFile()}#drills`);
  await addRunDrill(page);
  const reports = [];
  for (const drill of drills) {
    const request = { name: drill.name, text: JSON.stringify(drill) };
    reports.push(JSON.parse(await page.evaluate((one) => (window as never as { runDrill }).runDrill(one), request)));
  }
  expect(reports.length).toBeGreaterThan(25);
  for (const [index, report] of (await expected).entries()) expect(reports[index], report.drill).toEqual(report);
});

/** The selectors of the controls. One that is listed more often is picked more often. */
const CONTROLS = [
  ...Array(5).fill(".produce > .primary"),
  ...Array(6).fill(".time-bar .primary"),
  ...Array(5).fill(".node-actions button"),
  ...Array(3).fill(".clients button"),
  ...Array(3).fill("run"),
  ".produce .choice div button",
  ".settings .choice div button",
  ".link.usable circle",
  ".cluster > header > .tools > button",
  ".transport > :nth-child(2)",
  ".timeline:not(.messages) li button",
  ".rewind button",
  ".request-actions button",
  ".tile",
];

async function clickAtRandom(page: Page, dice: Dice) {
  const selector = dice.pick(CONTROLS);
  if (selector === "run") {
    const now = async () => Number(await page.getByRole("timer").getAttribute("data-ms"));
    const goal = (await now()) + dice.anyScale(500, 3000);
    await button(page, "▶ Play").click();
    await button(page, "❚❚ Pause").waitFor();
    await expect.poll(now, { timeout: 30_000 }).toBeGreaterThan(goal);
    await button(page, "❚❚ Pause").click();
  } else {
    const controls = await page.locator(selector).all();
    if (controls.length > 0) await dice.pick(controls).dispatchEvent("click");
  }
  await page.locator('main[aria-busy="false"]').waitFor();
  // From a past moment, a button may name a member or a transaction that is not there yet. Nothing else may be refused.
  for (const refusal of await page.locator(".problem").allTextContents()) expect(refusal).toMatch(/at this step/);
}

test.each(Array.from({ length: SESSIONS }, (_, seed) => seed))(
  "random session %i, saved and run by the command line, gives the ledger that the page shows",
  async (seed) => {
    const dice = new Dice(seed);
    const start = dice.pick(["", "", "/acks", "/unclean-election", "/commits", "/transactions", "/retries"]);
    const page = await open(browser, `${await courseFile()}#sandbox${start}`);
    await button(page, "10×").click();
    for (let click = 0; click < CLICKS; click++) await clickAtRandom(page, dice);
    await button(page, "Heal all, and count").dispatchEvent("click");
    await button(page, "Back to before the healing").waitFor();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Save as a drill").press("Enter"),
    ]);
    const file = join(scratchFolder(), download.suggestedFilename());
    await download.saveAs(file);

    const { ledger, lostRuns, problems } = await simulated(file);
    const shown = region(page, "Ledger");
    const names = ["sent", "acked", "refused", "unknown", "lost", "duplicated"];
    expect(await shown.locator(".figures dd").allTextContents()).toEqual(
      names.map((name) => ledger[name].toLocaleString("en-US")),
    );
    const text = await shown.textContent();
    const errors = Object.entries(ledger.errors).map(([name, count]) => `${name} ×${count.toLocaleString("en-US")}`);
    for (const part of [...lostRuns.slice(0, 100).map(({ why }) => why), ...problems, ...errors])
      expect(text).toContain(part);
  },
);
