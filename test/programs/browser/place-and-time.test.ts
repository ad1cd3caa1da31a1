// The page must not mix up moments, partitions, drill files or runs of `up`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark, up } from "../../support/command.ts";
import { launchBrowser } from "./support/launch.mjs";
import { button, choice, courseFile, figure, open, packed, region, replica } from "./support/open-page.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

const answer = (page: Page) => page.getByLabel("The producer's answer");
const tile = (page: Page, name: string) => page.getByRole("link", { name: new RegExp(`^${name}`) });

async function reportOf(...args: (string | object)[]) {
  const dir = scratchFolder();
  const [file, report] = [join(dir, "mine.yaml"), join(dir, "out.html")];
  const named = args.map((one) => (typeof one === "string" ? one : (writeFileSync(file, JSON.stringify(one)), file)));
  await tidemark("drill", ...named, "--no-remedies", "--report", report);
  return pathToFileURL(report).href;
}

test("the manual's first exercise is done by keyboard, and its past cannot be acted on", async () => {
  const dir = scratchFolder();
  const { status } = await up(dir, "--port", 0);
  await tidemark("topics", "--dir", dir, "--create", "--topic", "t", "--partitions", 2, "--replication-factor", 3);
  const page = await open(browser, `${status.dashboard}/#live/t-0`);
  await tile(page, "t-0: In sync").waitFor();
  // Firefox's driver sends a double click as two single ones.
  for (const detail of [1, 2]) await button(page, "Produce").dispatchEvent("click", { detail });
  await answer(page).getByText("Acknowledged at offset 0").waitFor();
  await tile(page, "t-1").click();
  await page.getByRole("heading", { name: "t-1" }).waitFor();
  expect(await answer(page).textContent()).toBe("");
  await tile(page, "t-0").click();
  await answer(page).getByText("Acknowledged at offset 0").waitFor();
  expect(await figure(page, "sent")).toBe("1");

  const [leader] = /\d/.exec(await page.locator(".replica.leader h3").textContent());
  await page.getByLabel("Record value").pressSequentially("paid");
  await choice(page, "acks", "1").press("Enter");
  await choice(page, `Actions on broker ${leader}`, "isolate").press("Enter");
  await region(page, "Timeline").getByText("is cut off").waitFor();
  await page.keyboard.press("p");
  await region(page, "Ledger").getByText("1 lost: “paid” (t-0, offset 1).").waitFor();
  await tile(page, "t-0: Two leaders").waitFor();

  await button(region(page, "Timeline"), /is cut off/).click();
  await tile(page, "t-0: (In sync|Waiting)").waitFor();
  await region(page, "Ledger").getByText("These are the counts now").waitFor();
  const acting =
    ".produce > button, .settings .choice > div > button, .node-actions button, .link.usable, .replica-label .kill";
  expect(await page.locator(acting).and(page.locator(':not(:disabled, [aria-disabled="true"])')).count()).toBe(0);
  await page.keyboard.press("p");
  await button(page, "Back to now").click();
  await button(page, "Produce").click();
  await expect.poll(() => figure(page, "acked")).toBe("3");
  expect(await figure(page, "sent")).toBe("3");
});

test("the page is not live without its cluster, and holds nothing of an earlier run", async () => {
  const dir = scratchFolder();
  const { status, child, ended } = await up(dir, "--port", 0);
  const page = await open(browser, status.dashboard);
  await button(page, "Start demo traffic").click();
  // The button creates a topic, which needs the controller.
  await choice(page, "min.insync.replicas", "3").waitFor();
  await choice(page, "Actions on the controller", "kill").click();
  await choice(page, "Actions on the controller", "start").waitFor();
  await choice(page, "min.insync.replicas", "3").click();
  await page.getByRole("alert").getByText("Only the controller").waitFor();

  child.kill("SIGTERM");
  await button(page, "○ Not live").waitFor();
  expect(await button(page, "Produce").isDisabled()).toBe(true);
  await ended;
  await up(dir, "--set", "replica.truncation.policy=leader-leo");
  await page.locator(".masthead").getByText("with leader-leo truncation").waitFor();
  await button(page, "● Live").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a past moment of the sandbox has its own members and time, and its partition is in the address", async () => {
  const steps = [{ at: 0, produce: 2 }, { at: 100, kill: 3 }, { at: 2500, join: "a" }, { at: 3000 }];
  const drill = packed({ topic: { name: "t", partitions: 2 }, steps });
  const page = await open(browser, `${await courseFile()}#sandbox?drill=${drill}`);
  await tile(page, "t-1: Under-replicated").click();
  await page.waitForURL(/partition=t-1/);
  await page.reload();
  await page.getByRole("heading", { name: "t-1" }).waitFor();
  await page.getByRole("group", { name: "Member a" }).waitFor();
  await button(region(page, "Timeline"), /Broker 3 is killed/).click();
  await tile(page, "t-0: Follower away").waitFor();
  expect(await page.getByRole("group", { name: "Member a" }).count()).toBe(0);
  expect(await page.getByRole("timer").textContent()).toMatch(/^0\.1/);
});

test("a report opens at its outcome, and follows the step and the partition in its address", async () => {
  const steps = [{ produce: 1 }, { "add-partitions": 1 }, { produce: { count: 2, partition: 1 } }];
  const url = await reportOf({ topic: { name: "t" }, steps }, "--simulate");
  const page = await open(browser, url);
  await choice(page, "Partition", "t-1").click();
  await page.reload();
  await replica(page, 1).getByText("LEO 2").waitFor();
  await page.goto(`${url}#?partition=t-1&step=1`);
  await page.getByText("t-1 does not exist at this moment").waitFor();
  await region(page, "Ledger").getByText("These are the counts at the end of the run").waitFor();
  await page.goBack();
  await page.getByText("Outcome", { exact: true }).waitFor();
});

test("a report of the user's own producer shows neither the drill's producer settings nor its lesson", async () => {
  const page = await open(browser, await reportOf("isolated-leader", "--exec", "node examples/kafkajs/producer.mjs"));
  await page.getByText("This run had your command as its producer").waitFor();
  expect(await region(page, "Steps").textContent()).not.toMatch(/acks=|Produce \d/);
  expect(await page.locator(".lesson").count()).toBe(0);
});

test("each tab keeps the drill file that it opened, and a contrast goes along into the sandbox", async () => {
  const [url, context] = [await courseFile(), await browser.newContext()];
  const tabs = { first: await context.newPage(), second: await context.newPage() };
  for (const [name, tab] of Object.entries(tabs)) {
    await tab.goto(`${url}#drills`);
    const buffer = Buffer.from(JSON.stringify({ name, steps: [{ produce: 1 }] }));
    await tab.getByLabel("Open a drill file").setInputFiles({ name: "mine.yaml", mimeType: "text/yaml", buffer });
    await tab.getByRole("heading", { name }).waitFor();
  }
  await tabs.first.reload();
  await tabs.first.getByRole("heading", { name: "first" }).waitFor();
  await tabs.second.goto(tabs.first.url());
  await tabs.second.getByRole("alert").getByText("This tab does not have that drill file").waitFor();

  await tabs.first.goto(`${url}#drills/isolated-leader/0`);
  await button(tabs.first, "Open in the sandbox").click();
  await region(tabs.first, "Settings").getByText("acks=all").waitFor();
  await context.close();
});
