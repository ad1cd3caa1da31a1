// What the course's one file costs: its size, the wait for the first lesson, and an hour in the sandbox.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchChromium } from "../test/programs/browser/support/launch.mjs";

const OPENINGS = 9;
const MINUTES = [10, 30, 60];

const dir = mkdtempSync(join(tmpdir(), "tidemark-bench-"));
const cli = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const [course, report] = [join(dir, "course.html"), join(dir, "report.html")];
const tidemark = (...args) => execFileSync(process.execPath, [cli, ...args], { stdio: "ignore" });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const button = (page, name) => page.getByRole("button", { name, exact: true });

/** From the start of loading until `selector` is in the page, in a browser context that has cached nothing. */
async function msToShow(browser, url, selector) {
  const page = await browser.newPage();
  await page.addInitScript((wanted) => {
    const look = () => document.querySelector(wanted) && (window.shownAt ??= performance.now());
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
  }, selector);
  await page.goto(url);
  const ms = await (await page.waitForFunction(() => window.shownAt, null, { polling: 500 })).jsonValue();
  await page.close();
  return ms;
}

/** Playwright has no line to a worker's heap, so this asks through the browser's own. */
async function heapOf(devtools, type) {
  const { targetInfos } = await devtools.send("Target.getTargets");
  const { targetId } = targetInfos.findLast((target) => target.type === type);
  const { sessionId } = await devtools.send("Target.attachToTarget", { targetId });
  const ask = (method) =>
    new Promise((resolve) => {
      devtools.on("Target.receivedMessageFromTarget", function hear({ message }) {
        const { id, result } = JSON.parse(message);
        if (id === undefined) return;
        devtools.off("Target.receivedMessageFromTarget", hear);
        resolve(result);
      });
      void devtools.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify({ id: 1, method }) });
    });
  await ask("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await ask("Runtime.getHeapUsage");
  return ((usedSize + backingStorageSize) / 2 ** 20).toFixed(1);
}

async function playForAnHour(browser) {
  const [page, devtools] = [await browser.newPage(), await browser.newBrowserCDPSession()];
  await page.goto(`${pathToFileURL(course).href}#sandbox`);
  for (const name of ["Start demo traffic", "Add a member", "100×"]) await button(page, name).click();
  await page.evaluate(() => {
    window.longestTaskMs = 0;
    const note = (list) =>
      list.getEntries().forEach(({ duration }) => (window.longestTaskMs = Math.max(window.longestTaskMs, duration)));
    new PerformanceObserver(note).observe({ type: "longtask" });
  });
  for (const minutes of MINUTES) {
    await button(page, "▶ Play").click();
    const hasReached = (ms) => Number(document.querySelector("[role=timer]").dataset.ms) >= ms;
    await page.waitForFunction(hasReached, minutes * 60_000, { timeout: 0, polling: 200 });
    await button(page, "❚❚ Pause").click();
    await button(page, "▶ Play").waitFor();
    const [worker, own] = [await heapOf(devtools, "worker"), await heapOf(devtools, "page")];
    console.log(`After ${minutes} minutes of virtual time: the worker holds ${worker} MiB, and the page ${own} MiB`);
  }
  const began = performance.now();
  await button(page, "← Back").click();
  await page.locator('main[aria-busy="true"]').waitFor();
  await page.locator('main[aria-busy="false"]').waitFor({ timeout: 0 });
  console.log(`Going back one message from there: ${((performance.now() - began) / 1000).toFixed(1)} s`);
  console.log(
    `The page's longest task in all that time: ${(await page.evaluate(() => window.longestTaskMs)) || "under 50"} ms`,
  );
}

const browser = await launchChromium();
try {
  tidemark("learn", "--out", course);
  tidemark("drill", "leader-failover", "--simulate", "--report", report);
  console.log(`The file: ${(statSync(course).size / 1e6).toFixed(2)} MB`);
  const [lessons, reports] = [[], []];
  for (let turn = 0; turn < OPENINGS; turn++) {
    lessons.push(await msToShow(browser, `${pathToFileURL(course).href}#log`, ".scenes .next"));
    reports.push(await msToShow(browser, pathToFileURL(report).href, ".stepper"));
  }
  const ratio = (median(lessons) / median(reports)).toFixed(1);
  console.log(
    `The first lesson is usable after ${median(lessons).toFixed(0)} ms (slowest ${Math.max(...lessons).toFixed(0)})`,
  );
  console.log(`That is ${ratio} times the wait for a report, which runs no cluster`);
  await playForAnHour(browser);
} finally {
  await browser.close();
  rmSync(dir, { recursive: true, force: true });
}
