// The sandbox in a real browser, from the one file that `tidemark learn --out` writes.
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch, PATIENTLY } from "../../support/command.ts";
import { launchBrowser } from "./support/launch.mjs";
import {
  button,
  choice,
  courseFile,
  expectToFit,
  figure,
  open,
  packed,
  PHONE,
  region,
  replica,
} from "./support/open-page.ts";

const MARKUP = `</script><img src=x onerror="document.title = 'ran'">`;

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

const idle = (page: Page) => page.locator('main[aria-busy="false"]').waitFor();
const detail = (page: Page) => page.locator(".message-detail");

async function stepUntil(page: Page, text: string, step = () => page.keyboard.press("ArrowRight")) {
  for (let steps = 0; !(await detail(page).textContent()).includes(text); steps++) {
    expect(steps, text).toBeLessThan(40);
    const before = await page.getByRole("timer").getAttribute("data-ms");
    await step();
    await expect.poll(() => page.getByRole("timer").getAttribute("data-ms")).not.toBe(before);
    await idle(page);
  }
}

test("one record is followed by keyboard, and the story goes another way from one of its messages", async () => {
  const page = await open(browser, `${await courseFile()}#sandbox`);
  await button(page, "Produce").press("Enter");
  await stepUntil(page, "The high watermark moves from 0 to 1");
  expect(await detail(page).textContent()).toMatch(
    /fetchOffset 1.*asks for offset 1, so it holds offset 0.*leader\.ts/,
  );
  await page
    .locator(".map")
    .getByRole("button", { name: /answer to Produce.*on its way/ })
    .press("Enter");
  await detail(page).getByText("it has not arrived").waitFor();
  await stepUntil(page, "to the producer arrived");
  await page.getByText("Acknowledged at offset 0").waitFor();

  await button(region(page, "Messages"), /Produce the producer/).press("Enter");
  await button(page, "Go back to just before it arrived").press("Enter");
  await replica(page, 1).getByText("LEO 0").waitFor();
  await button(page, "Kill broker 1").press("Enter");
  await stepUntil(page, "Broker 2 appends offset 0 to its log, in leader epoch 1");
  await page.keyboard.press("ArrowLeft");
  await replica(page, 2).getByText("LEO 0").waitFor();

  expect(await region(page, "Messages").textContent()).not.toContain("heartbeat");
  await page.getByLabel("Heartbeats and empty fetches").press("Space");
  await region(page, "Messages").getByText("heartbeat").first().waitFor();
});

test("a loss is played, passed on as a link, and mended by a remedy's button", async () => {
  const url = await courseFile();
  const page = await open(browser, `${url}#sandbox`);
  await choice(page, "Actions on broker 1", "isolate").click();
  await choice(page, "acks", "1").click();
  await page.getByLabel("Record value").fill(MARKUP);
  await button(page, "Produce").click();
  await choice(page, "Speed", "10×").click();
  await button(page, "▶ Play").click();
  await expect.poll(() => figure(page, "lost"), { timeout: 30_000 }).toBe("1");
  await button(page, "Heal all, and count").click();
  await page.waitForURL(/counted/);

  const other = await open(browser, page.url());
  await replica(other, 1).getByText("✂ truncated: offset 0").waitFor();
  expect(await region(other, "Timeline").textContent()).toBe(await region(page, "Timeline").textContent());
  await button(replica(other, 1), `Offset 0, epoch 0, truncated: ${MARKUP}`).click();
  expect(await other.locator("#app img").count()).toBe(0);
  await region(other, "Remedies").getByRole("listitem").filter({ hasText: "acks=all" }).getByRole("button").click();
  await region(other, "Settings").getByText("acks-1: acks=all").waitFor();
  await other.getByText("this is the final count").waitFor();
  expect(await figure(other, "lost")).toBe("0");

  await button(region(page, "Timeline"), /Broker 1 is fenced/).click();
  await button(page, "Go on from here").click();
  await button(page, "Heal all, and count").waitFor();
  expect(await region(page, "Timeline").textContent()).not.toContain("healed");
});

test("on a phone, a group, a transaction and any setting can be worked by touch", async () => {
  const page = await open(browser, `${await courseFile()}#sandbox`, { ...PHONE, hasTouch: true });
  // Firefox's driver cannot touch.
  const press = (target) => (process.env.TEST_BROWSER === "firefox" ? target.click() : target.tap());
  await page.getByLabel("A setting, as name=value").fill("isolation.level = read_committed");
  await press(button(page, "Apply"));
  await region(page, "Settings").getByText("isolation.level=read_committed").waitFor();
  await press(button(page, "Add a member"));
  await press(button(page, "Begin a transaction"));
  await press(choice(page, "Producer tx", "produce"));
  await press(button(page, "▶ Play"));
  await press(choice(page, "Speed", "1×"));
  await button(replica(page, 1), /open transaction/).waitFor();
  await page.getByRole("group", { name: "Group drill" }).getByText("a: reads this partition").waitFor();
  await press(button(page, "❚❚ Pause"));
  await press(choice(page, "Producer tx", "abort"));
  await stepUntil(page, "writes an abort marker", () => press(button(page, "Next message →")));
  await expectToFit(page);

  await press(page.getByRole("link", { name: /^__transaction_state-0:/ }));
  await page.getByText("Only the brokers write to this topic").waitFor();
  await press(button(page, "Add a member"));
  await page.getByRole("group", { name: "Member b" }).waitFor();

  await page.getByLabel("A setting, as name=value").fill("min.isr=2");
  await press(button(page, "Apply"));
  await page.getByRole("alert").getByText("Unknown config").waitFor();
  await press(button(page, "Dismiss"));
  await press(page.getByText("Edit the whole drill"));
  await expect.poll(() => page.getByLabel("The drill, in YAML").inputValue()).toContain("abort: tx");
  await page.getByLabel("The drill, in YAML").fill("racks: { east: [1, 2], west: [3, 4] }\nsteps: [{ kill: east }]");
  await press(button(page, "Run it"));
  await choice(page, "Actions on rack east", "start").waitFor();
  await expectToFit(page);
});

test("an address that cannot be run gets a reason, and its text stays text", async () => {
  const url = await courseFile();
  const page = await open(browser, url);
  const whole = packed({ steps: [{ produce: 3 }, { kill: 1 }] });
  for (const [drill, reason] of [
    [whole.slice(0, -6), "is damaged"],
    [`${whole.slice(0, 9)}AAAA${whole.slice(13)}`, "is damaged"],
    ["%3Cimg%20src=x%3E", "is damaged"],
    ["", "is damaged"],
    [packed(" ".repeat(50_000_000)), "larger than 256 KiB"],
    [packed({ topic: { name: "t" }, apps: { a: { run: "true", reads: "t" } }, steps: ["heal"] }), "runs no commands"],
    [packed({ steps: [{ [MARKUP]: 1 }] }), "Unknown step"],
    [packed({ steps: [{ repeat: { times: 3000, steps: ["heal"] } }] }), "at most 2000 steps"],
  ]) {
    await page.goto(`${url}#`);
    await page.getByRole("heading", { name: "Lessons" }).waitFor();
    await page.goto(`${url}#sandbox?drill=${drill}`);
    expect(await page.getByRole("alert").textContent()).toContain(reason);
  }
  await page.getByRole("link", { name: "Start with a new cluster" }).click();
  await button(page, "Produce").waitFor();

  await page.goto(
    `${url}#sandbox?drill=${packed({ name: MARKUP, steps: [{ say: MARKUP }, { join: MARKUP }, { at: 500 }] })}`,
  );
  await region(page, "Timeline").getByText(MARKUP, { exact: true }).waitFor();
  expect(await page.locator("#app img, #app script").count()).toBe(0);
  expect(await page.title()).toBe("tidemark");
});

test("the page answers while its worker is busy, and leaving ends that worker", async () => {
  const url = await courseFile();
  const endless = { brokers: 20, steps: [{ traffic: { perSecond: 5000 } }, { at: 7_000_000 }] };
  const page = await open(browser, `${url}#sandbox?drill=${packed(endless)}`);
  await page.getByText("Running the cluster up to this moment").waitFor();
  await page.keyboard.press("?");
  await page.getByRole("dialog").getByText("The assigned replicas").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Start with a new cluster" }).click();
  await button(page, "Produce").waitFor();
  await expect.poll(() => page.workers().length).toBeLessThan(2);
});

test("the file runs the drills and the matrix too, when it is served", async () => {
  const { output } = launch(["learn", "--port", 0]);
  await expect.poll(() => output.stdout, PATIENTLY).toContain("http://");
  const page = await open(browser, `${/http:\S+/.exec(output.stdout)[0]}/#drills/lonely-leader?step=8`);
  await region(page, "Remedies").getByText("With min.insync.replicas=2").waitFor();
  await button(page, "Open in the sandbox").click();
  await button(page, "Start broker 1").waitFor();
  await page.getByRole("link", { name: "Loss matrix" }).click();
  await expect.poll(() => page.locator("td a").count(), PATIENTLY).toBe(60);
});
