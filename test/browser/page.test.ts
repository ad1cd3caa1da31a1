// The live view and the reports in real Chromium, on real processes.
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark, up } from "../support.ts";
import { launchChromium } from "./launch.mjs";
import { open } from "./open-page.ts";

const MARKUP = `</script><script>document.title = "ran"</script><img src=x>`;

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

const button = (within, name: string | RegExp) => within.getByRole("button", { name, exact: true });
const replica = (page: Page, broker: number) => page.getByRole("group", { name: `Replica on broker ${broker}` });
const region = (page: Page, name: string) => page.getByRole("region", { name });
const figure = (page: Page, name: string) => region(page, "Ledger").locator(`.${name} dd`).textContent();

async function expectOnlyText(page: Page) {
  expect(await page.title()).toBe("tidemark");
  expect(await page.locator("#app script, #app img").count()).toBe(0);
}

test("a leader is killed from the page, and the page follows it all, through a restart of up", async () => {
  const dir = scratchFolder();
  const { status, child, ended } = await up(dir, "--port", 0);
  const page = await open(browser, status.dashboard);
  await button(page, "Start demo traffic").click();
  await button(page, "Pause demo traffic").click();
  await replica(page, 1).getByText("★ Leader").waitFor();

  await page.getByLabel("Record value").fill(MARKUP);
  await page.keyboard.press("Enter");
  await page.getByText(/Acknowledged at offset \d+/).waitFor();
  await replica(page, 2)
    .getByRole("button", { name: `committed: ${MARKUP}` })
    .focus();
  expect(await page.locator(".inspector > code").textContent()).toBe(MARKUP);
  await expectOnlyText(page);

  await button(page, "Kill broker 1").click();
  await region(page, "Timeline").getByText("Broker 2 is elected leader for epoch 1").waitFor();
  await replica(page, 2).getByText("★ Leader").waitFor();
  expect(await replica(page, 1).textContent()).toMatch(/down.*OSR/);

  await button(page.getByRole("group", { name: "min.insync.replicas" }), "3").click();
  await page.getByText("Below min ISR", { exact: true }).waitFor();
  await button(page, "Produce").click();
  await page.getByText("(NOT_ENOUGH_REPLICAS). Nothing was written.").waitFor();
  await expect.poll(() => figure(page, "refused")).toBe("1");

  await button(region(page, "Timeline"), /Broker 1 is killed/).press("Enter");
  await replica(page, 1).getByText("★ Leader").waitFor();
  await page.getByRole("slider").press("Home");
  await page.getByText("This partition did not exist yet").waitFor();
  await button(page, "Back to now").click();

  await button(page.getByRole("group", { name: "Actions on the controller" }), "kill").click();
  await button(page, "Cut the link between broker 2 and broker 3").press("Enter");
  await button(page, "the link between broker 2 and broker 3 is cut").waitFor();
  await replica(page, 2).getByText("★ Leader").waitFor();

  child.kill("SIGTERM");
  await page.getByRole("alert").getByText("Reconnecting").waitFor();
  await ended;
  await up(dir);
  await button(page, "Kill broker 1").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("unclean-election is stepped through to its truncation, and a cell of the matrix opens its story", async () => {
  const { status } = await up(scratchFolder(), "--port", 0, "--brokers", 1);
  const page = await open(browser, `${status.dashboard}/#drills`);
  await page.getByRole("link", { name: /^unclean-election/ }).click();
  await region(page, "Lesson").getByText("makes a stale log the truth").waitFor();
  expect(await page.getByText("✂ truncated").count()).toBe(0);
  while ((await page.locator(".stepper .hint").textContent()) !== "Outcome") await button(page, "Next →").click();
  await replica(page, 2).getByText("✂ truncated: offsets 4–5").waitFor();
  await button(replica(page, 1), "Offset 4, epoch 0, truncated: 4").waitFor();
  await button(replica(page, 1), "Offset 3, epoch 0, diverged: 3").waitFor();
  expect(await figure(page, "lost")).toBe("3");
  await page.keyboard.press("ArrowLeft");
  await page.getByText(/^Step (\d+) of \1$/).waitFor();

  await page.getByRole("link", { name: "Loss matrix" }).click();
  await expect.poll(() => page.locator("td a").count(), { timeout: 60_000 }).toBe(48);
  await page.locator('a[href="#matrix/leader-dies.1.2.false"]').getByText("3 lost").click();
  await region(page, "Ledger").getByText("acks=1 waited for no follower").waitFor();
});

test("a report is one file that shows the picture, the timeline and the ledger, with markup as text", async () => {
  const dir = scratchFolder();
  const [file, report] = [join(dir, "mine.yaml"), join(dir, "out.html")];
  const steps = [{ say: MARKUP }, { produce: 1 }, { isolate: 1 }, { produce: 2 }, { until: { leader: 2 } }];
  writeFileSync(file, JSON.stringify({ about: MARKUP, lesson: MARKUP, producer: { acks: 1 }, steps }));
  const run = await tidemark("drill", file, "--simulate", "--json", "--report", report);
  expect(JSON.parse(run.stdout).ledger.lost).toBe(2);

  const page = await open(browser, pathToFileURL(report).href);
  await replica(page, 1).getByText("✂ truncated: offsets 1–2").waitFor();
  expect(await figure(page, "lost")).toBe("2");
  await region(page, "Timeline").getByText(MARKUP).click();
  expect(await page.getByText("✂ truncated").count()).toBe(0);
  await expectOnlyText(page);

  const refused = await tidemark("drill", file, "--report", join(dir, "missing", "out.html"));
  expect(refused).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("Cannot write the report") });
});

test("another site can neither use the page's routes nor frame it, and bad requests get a reason", async () => {
  const { status } = await up(scratchFolder(), "--port", 0, "--brokers", 1);
  const ask = (path: string, headers: object, body?: object) =>
    new Promise<object>((resolve, reject) => {
      const options = { method: body ? "POST" : "GET", headers: { "content-type": "application/json", ...headers } };
      request(status.dashboard + path, options, async (answer) => {
        const text = Buffer.concat(await answer.toArray()).toString();
        resolve({ code: answer.statusCode, policy: answer.headers["content-security-policy"], text });
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  for (const foreign of [{ host: "example.test" }, { origin: "http://example.test" }]) {
    expect(await ask("/", foreign)).toMatchObject({ code: 403 });
    expect(await ask("/api/live/stream", foreign)).toMatchObject({ code: 403 });
    expect(await ask("/api/live/traffic", foreign, { on: true })).toMatchObject({ code: 403 });
  }
  expect(await ask("/", {})).toMatchObject({ code: 200, policy: "frame-ancestors 'none'" });

  const bad = (text: string) => ({ code: 400, text: expect.stringContaining(text) });
  expect(await ask("/api/live/drill", {}, { name: "drills/min-isr.yaml", simulate: true })).toMatchObject(
    bad("no built-in"),
  );
  expect(await ask("/api/live/frame?time=soon", {})).toMatchObject(bad("time"));
  const write = { topic: "nowhere", partition: 0, acks: "all", value: "" };
  expect(await ask("/api/live/produce", {}, write)).toMatchObject(bad("no partition"));
  expect(await ask("/api/live/config", {}, { topic: "t", name: "min.isr", value: "1" })).toMatchObject(
    bad("Unknown config"),
  );
});
