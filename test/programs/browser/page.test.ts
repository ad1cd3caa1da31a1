// The live view and the reports in a real browser, on real processes.
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark, up } from "../../support/command.ts";
import { launchBrowser } from "./support/launch.mjs";
import { button, choice, expectToFit, figure, open, PHONE, region, replica } from "./support/open-page.ts";

const MARKUP = `</script><script>document.title = "ran"</script><img src=x>`;

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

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
    .press("Enter");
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
  await region(page, "Lesson").getByText("makes every replica follow a stale log").waitFor();
  expect(await page.getByText("✂ truncated").count()).toBe(0);
  while ((await page.locator(".stepper .hint").textContent()) !== "Outcome") await button(page, "Next →").click();
  await replica(page, 2).getByText("✂ truncated: offsets 4–5").waitFor();
  await button(replica(page, 1), "Offset 4, epoch 0, truncated: 4").waitFor();
  await button(replica(page, 1), "Offset 3, epoch 0, diverged: 3").waitFor();
  expect(await figure(page, "lost")).toBe("3");
  await page.keyboard.press("ArrowLeft");
  await page.getByText(/^Step (\d+) of \1$/).waitFor();

  await page.getByRole("link", { name: "Loss matrix" }).click();
  await expect.poll(() => page.locator("td a").count(), { timeout: 60_000 }).toBe(60);
  await page.locator('a[href="#matrix/leader-dies.1.2.false"]').getByText("3 lost").click();
  await region(page, "Ledger").getByText("acks=1 waited for no follower").waitFor();
});

test("on a phone, the live view keeps to its topic, its selected record and the switches of a past moment", async () => {
  const dir = scratchFolder();
  const { status } = await up(dir, "--port", 0);
  const page = await open(browser, status.dashboard, PHONE);
  // A busy browser may tell the page of its new address only after the next update.
  await page.evaluate(() =>
    addEventListener("hashchange", (event) => event.stopImmediatePropagation(), { capture: true, once: true }),
  );
  await tidemark("topics", "--dir", dir, "--create", "--topic", "orders", "--replication-factor", 3);
  await page.waitForURL(/#live\/orders-0$/);
  await tidemark("topics", "--dir", dir, "--create", "--topic", "beta");
  await page.getByRole("link", { name: /^beta-0/ }).waitFor();
  await page.evaluate(() => dispatchEvent(new Event("hashchange")));
  await page.getByRole("heading", { name: "orders-0" }).waitFor();
  await tidemark("topics", "--dir", dir, "--create", "--topic", "alpha");
  await page.getByRole("link", { name: /^alpha-0/ }).waitFor();
  expect(await page.locator(".headline h2").textContent()).toBe("orders-0");

  await button(page, "Cut the link between broker 1 and broker 3").click();
  await choice(page, "acks", "1").click();
  await page.getByLabel("Record value").fill("订单已支付");
  await page.keyboard.press("Enter");
  await button(replica(page, 1), /committed: 订单已支付/).click();
  await page.locator(".inspector").getByText("committed", { exact: true }).waitFor();
  await expectToFit(page);

  await choice(page, "min.insync.replicas", "2").click();
  await choice(page, "min.insync.replicas", "2").and(page.locator('[aria-pressed="true"]')).waitFor();
  await button(region(page, "Timeline"), /is cut/).click();
  await choice(page, "min.insync.replicas", "1").and(page.locator('[aria-pressed="true"]:disabled')).waitFor();
  await button(page, "Back to now").click();

  await button(page, "Kill broker 2").click();
  await button(page, "Start broker 2").dispatchEvent("click", { detail: 2 });
  await region(page, "Timeline").getByText("Broker 2 is fenced").waitFor();
  expect(await region(page, "Timeline").textContent()).not.toContain("is started");

  await button(replica(page, 1), "ISR").press("Enter");
  await page.getByText("The in-sync replicas:").waitFor();
  const isDark = await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches);
  await button(page, "Switch between light and dark").click();
  await page.reload();
  await button(page, "Start broker 2").waitFor();
  expect(await page.evaluate(() => document.documentElement.style.colorScheme)).toBe(isDark ? "light" : "dark");
});

test("a drill keeps its place in the address, shows its group, and looks failed when it fails", async () => {
  const { status, child } = await up(scratchFolder(), "--port", 0, "--brokers", 1);
  const page = await open(browser, `${status.dashboard}/#drills/rebalance-duplicates?on=simulator&step=9`, PHONE);
  await page.getByText("Step 9 of 13").waitFor();
  await region(page, "Steps").getByText("Simulated").waitFor();
  expect(await page.getByRole("group", { name: "Group drill" }).textContent()).toMatch(
    /broker \d.*b: reads.*committed 2/,
  );
  await button(replica(page, 1), "Offset 2, epoch 0, committed, read twice: 4").waitFor();
  await expectToFit(page);
  await button(region(page, "Steps"), /Everything is mended/).click();
  await page.getByRole("heading", { name: "3 records read twice" }).waitFor();

  const openFile = async (drill: object) => {
    await page.getByRole("link", { name: "Drills", exact: true }).click();
    await page.waitForURL(/#drills\?on=simulator$/);
    const file = { name: "mine.yaml", mimeType: "text/yaml", buffer: Buffer.from(JSON.stringify(drill)) };
    await page.getByLabel("Open a drill file").setInputFiles(file);
  };
  await openFile({ topic: { name: "t" }, apps: { mine: { run: "true", reads: "t" } }, steps: [{ produce: 1 }] });
  await page.getByRole("alert").getByText("the page runs no commands").waitFor();
  await openFile({ steps: [{ kill: "follower" }, { until: { leader: 3, timeoutMs: 500 } }, { produce: 1 }] });
  await page.getByRole("alert").getByText("It waited 0.5 s until broker 3 leads").waitFor();
  await region(page, "Steps").getByText("The follower is killed").waitFor();
  await button(region(page, "Steps"), /✕ ?Wait until broker 3 leads/).waitFor();

  await openFile({ brokers: 1, steps: [{ wait: 600_000 }] });
  await page.waitForURL(/drills\/file/);
  await button(page, "real processes").click();
  await region(page, "Steps").getByText("Run on real processes").waitFor();
  child.kill("SIGTERM");
  await page.getByRole("alert").getByText("The run was broken off").waitFor();
  await button(page, "Stopped").waitFor();
});

test("a report is one file that shows the picture, the timeline and the ledger, with markup as text", async () => {
  const dir = scratchFolder();
  const [file, report] = [join(dir, "mine.yaml"), join(dir, "out.html")];
  const steps = [{ say: MARKUP }, { produce: 1 }, { isolate: 1 }, { produce: 2 }, { until: { leader: 2 } }];
  writeFileSync(file, JSON.stringify({ about: MARKUP, lesson: MARKUP, producer: { acks: 1 }, steps }));
  const run = await tidemark("drill", file, "--simulate", "--json", "--report", report);
  expect(JSON.parse(run.stdout).ledger.lost).toBe(2);

  const page = await open(browser, pathToFileURL(report).href);
  expect(await page.locator(".stepper .hint").textContent()).toBe("Outcome");
  await replica(page, 1).getByText("✂ truncated: offsets 1–2").waitFor();
  expect(await figure(page, "lost")).toBe("2");
  await button(replica(page, 1), "Offset 1, epoch 0, truncated: 1").press("ArrowRight");
  await button(replica(page, 2), "ISR").press("Tab");
  expect(await page.locator('.record[aria-current="true"]').getAttribute("aria-label")).toBe(
    "Offset 2, epoch 0, truncated: 2",
  );
  await button(region(page, "Steps"), /Produce 2 records/).click();
  await page.locator(".inspector").getByText("uncommitted", { exact: true }).waitFor();
  await region(page, "Timeline").getByText(MARKUP).click();
  expect(await page.getByText("✂ truncated").count()).toBe(0);
  await expectOnlyText(page);

  const refused = await tidemark("drill", file, "--report", join(dir, "missing", "out.html"));
  expect(refused).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("Cannot write the report") });
});

test("a report of several drills fits a phone, and so does a group's commit at the end of a long log", async () => {
  const dir = scratchFolder();
  const [file, report] = [join(dir, "long.yaml"), join(dir, "out.html")];
  const steps = [{ join: "a" }, { produce: 30 }, { until: { consumed: 30 } }, { commit: "a" }];
  writeFileSync(file, JSON.stringify({ steps }));
  await tidemark(
    "drill",
    "stale-high-watermark",
    "coordinator-dies-mid-commit",
    file,
    "--simulate",
    "--no-remedies",
    "--report",
    report,
  );
  const page = await open(browser, pathToFileURL(report).href, PHONE);
  await expectToFit(page);
  expect(await page.locator(".suite .badge").evaluateAll((all) => all.map((one) => one.className))).toEqual([
    "badge warning",
    expect.any(String),
    "badge good",
  ]);
  await page.getByRole("link", { name: "long" }).click();
  const [label, logs] = [await button(page, "committed 30").boundingBox(), await page.locator(".logs").boundingBox()];
  expect(label.x + label.width).toBeLessThan(logs.x + logs.width);
});

test("a grade's report opens with its verdict, tells a cause once, and shows the output beside the input", async () => {
  const report = join(scratchFolder(), "grade.html");
  const service = [
    "--exec",
    "node test/programs/grades/family/service.mjs failed=skip",
    "--reads",
    "orders",
    "--writes",
    "invoices",
  ];
  const options = ["--value", '{"order":"{id}"}', "--only", "backlog+write-refused-once"];
  await tidemark("grade", ...service, ...options, "--report", report);
  const page = await open(browser, pathToFileURL(report).href, PHONE);
  expect(await page.getByRole("heading", { level: 1 }).textContent()).toBe("service loses records");
  const causes = page.getByRole("list", { name: "Causes" }).getByRole("listitem").filter({ hasText: "missed" });
  expect(await causes.allTextContents()).toEqual([expect.stringMatching(/INVALID_RECORD.*To change:.*With kafkajs/)]);
  expect(await page.locator(".suite .badge.good").count()).toBe(1);
  await expectToFit(page);

  await causes.getByRole("link", { name: "backlog+write-refused-once" }).click();
  expect(await page.getByRole("group", { name: "Output topic" }).textContent()).toContain("invoices-0");
  const missed = await page.getByRole("button", { name: /^Offset .*missed/ }).all();
  expect(missed).not.toEqual([]);
  for (const record of missed) expect(await record.getAttribute("title")).toMatch(/^\{"order":"tm/);
  await expectToFit(page);
}, 300_000);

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
  expect(await ask("/api/live/drill", {}, { name: "drills/min-isr.yaml" })).toMatchObject(bad("text"));
  const withApp = { topic: { name: "t" }, apps: { mine: { run: "true", reads: "t" } }, steps: [{ produce: 1 }] };
  expect(await ask("/api/live/drill", {}, { name: "x", text: JSON.stringify(withApp) })).toMatchObject(
    bad("runs no commands"),
  );
  expect(await ask("/api/live/past?time=soon", {})).toMatchObject(bad("time"));
  const write = { topic: "nowhere", partition: 0, acks: "all", value: "" };
  expect(await ask("/api/live/produce", {}, write)).toMatchObject(bad("no partition"));
  expect(await ask("/api/live/config", {}, { topic: "t", name: "min.isr", value: "1" })).toMatchObject(
    bad("Unknown config"),
  );
});
