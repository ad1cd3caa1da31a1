// The course in a real browser, as the one file that a teacher hands out.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { scratchFolder, tidemark } from "../../support/command.ts";
import { launchBrowser } from "./support/launch.mjs";
import { button, courseFile, expectToFit, open, packed, PHONE, region, replica } from "./support/open-page.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

/** Presses the right arrow until the page asks or tells something. */
async function playUntil(page: Page, selector: string) {
  while ((await page.locator(selector).count()) === 0) await page.keyboard.press("ArrowRight");
}

/** Opens a round at its question, and plays it to the end with this prediction. */
async function predict(page: Page, address: string, guess: string) {
  await page.goto(`${address}?step=99`);
  await page.getByLabel(guess, { exact: true }).check();
  await button(page, "Run it").click();
  await playUntil(page, ".result");
}

const CALM = { reducedMotion: "reduce" } as const;

test("every lesson is taken by keyboard, an incident is mended by mouse, and a reload keeps both", async () => {
  const url = await courseFile("--lang", "zh");
  expect(statSync(new URL(url)).size).toBeLessThan(1_500_000);
  const page = await open(browser, url, PHONE);
  await page.getByText("中文内容由语言模型撰写").waitFor();
  const lessons = await page.locator("ol").first().getByRole("link").count();
  await page.getByRole("link", { name: "开始学习" }).press("Enter");
  for (let lesson = 1; lesson <= lessons; lesson++) {
    await page.getByText(`第 ${lesson} 课`, { exact: true }).waitFor();
    await playUntil(page, "fieldset:focus");
    expect(await page.locator(".result").count()).toBe(0);
    for (const key of ["Tab", "Space", "Enter"]) await page.keyboard.press(key);
    await playUntil(page, ".result");
    expect(await page.locator(".result").textContent()).toContain("运行结果");
    await expectToFit(page);
    expect(await page.locator(".map").ariaSnapshot()).not.toMatch(/link|Nodes/);
    await page.getByRole("link", { name: "在沙盒中打开这一幕" }).press("Enter");
    await page.getByRole("heading", { name: `第 ${lesson} 课 · 轮到你了` }).waitFor();
    await region(page, "时间线").getByText("创建 topic").first().waitFor();
    await expectToFit(page);
    await page.getByRole("link", { name: "接下来" }).press("Enter");
  }
  await page.goto(`${url}#transactions?step=99`);
  const markers = page.getByRole("button", { name: /事务标记: (COMMIT|ABORT)/ }).locator("b");
  await markers.first().waitFor();
  expect(await markers.evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length)).toBe(0);

  await button(page, "English").click();
  await page.goto(`${url}#order-state?step=99`);
  for (const [cause, verdict] of [
    ["did not wait", "another cause"],
    ["outside the ISR became", "17 records lost: “50” to “66”"],
  ]) {
    await page.getByLabel(cause).check();
    await button(page, "Check").click();
    await page.getByText(verdict).waitFor();
  }
  for (const [name, value, verdict] of [
    ["eligible.leader.replicas.enable", "true", "The harm is still done"],
    ["min.insync.replicas", "3", "Not mended: writes now fail"],
    ["min.insync.replicas", "2", "The harm is still done"],
    ["unclean.leader.election.enable", "false", "you changed more than is needed"],
    ["eligible.leader.replicas.enable", "false", "Mended: nothing is lost"],
  ]) {
    await button(page.getByRole("group", { name }), value).click();
    await button(page, "Replay").click();
    await page.getByText(verdict).waitFor();
  }

  await page.reload();
  await page.getByText("Mended: nothing is lost").waitFor();
  await button(page, "Diagnose again").click();
  await page.getByText("What went wrong?").waitFor();
  await page.getByRole("link", { name: "Contents" }).click();
  await expect.poll(() => page.getByRole("img", { name: "done" }).count()).toBe(lessons + 1);
});

test("a round shows its own settings, explanation and price, and can be predicted again", async () => {
  const url = await courseFile();
  const page = await open(browser, `${url}#replicas?step=99`, CALM);
  await page.locator("fieldset").waitFor();
  expect(await page.locator(".run-settings li").allTextContents()).toEqual(["broker.session.timeout.ms=1500"]);

  await predict(page, `${url}#acks/1`, "2");
  await page.getByText("You said 2. The run says 0.").waitFor();
  expect(await page.locator(".result").textContent()).toContain("it never acknowledged that one");
  await button(page, "Predict again").click();
  await page.getByLabel("0", { exact: true }).check();
  expect(await page.locator(".scenes > p").textContent()).toContain("The leader is cut off");
  await button(page, "Run it").click();
  await playUntil(page, ".result");
  await page.getByText("The run agrees with you: 0").waitFor();

  await predict(page, `${url}#unclean-election/1`, "0");
  await page.getByText("There was a stretch of 5.0 s in which writes were tried and none succeeded.").waitFor();

  for (const [round, reads] of ["read 2 of them, and left out 0", "read 0 of them, and left out 2"].entries()) {
    await predict(page, `${url}#transactions/${round}`, "3");
    expect(await region(page, "Replicas").textContent()).toContain(`2 aborted records. The consumer ${reads}.`);
  }
});

test("two tabs add to the same progress, and clearing it asks first", async () => {
  const url = await courseFile();
  const context = await browser.newContext(CALM);
  onTestFinished(() => context.close());
  const [first, second] = [await context.newPage(), await context.newPage()];
  // The second tab hears nothing of the first, as if the browser had frozen it meanwhile.
  await second.addInitScript(() => addEventListener("storage", (event) => event.stopImmediatePropagation()));
  await second.goto(url);
  await second.getByText("0 of 22 done").waitFor();
  await predict(first, `${url}#log`, "5");
  await first.getByText("1 of 22 done").waitFor();
  await predict(second, `${url}#replicas`, "1");
  await first.getByText("2 of 22 done").waitFor();

  await second.getByRole("link", { name: "Contents" }).click();
  await button(second, "Clear my progress").click();
  await button(second, "Keep my progress").click();
  await second.getByText("2 of 22 done").waitFor();
  await button(second, "Clear my progress").click();
  await button(second, "Clear it all").click();
  await first.getByText("0 of 22 done").waitFor();
  await button(first, "Run it").waitFor();
});

test("the glossary is sorted, and can be searched", async () => {
  const page = await open(browser, await courseFile());
  await page.getByRole("link", { name: "Begin" }).waitFor();
  await button(page, /^Terms/).click();
  const names = page.getByRole("dialog").locator("dt");
  await page.getByRole("dialog").getByText("The assigned replicas").waitFor();
  const all = await names.allTextContents();
  expect(all).toEqual(all.toSorted((a, b) => a.localeCompare(b, "en")));
  await page.keyboard.type("Heartbeat");
  await expect.poll(() => names.first().textContent()).toBe("heartbeat");
  expect(await names.allTextContents()).toContain("fenced");
  expect(await names.allTextContents()).not.toContain("offset");
  await page.keyboard.type(" (?");
  await page.getByText("No term matches.").waitFor();
});

test("on a phone, every definition opens in sight, even from the foot of the screen", async () => {
  const page = await open(browser, `${await courseFile()}#flushing?step=99`, PHONE);
  await page.locator("fieldset").waitFor();
  const terms = await page.locator(".term").all();
  expect(terms.length).toBeGreaterThan(15);
  for (const [index, term] of terms.entries()) {
    await term.evaluate(
      (word, block) => word.scrollIntoView({ block }),
      index % 2 ? ("start" as const) : ("end" as const),
    );
    await term.press("Enter");
    const { x, y, width, height } = (await page.locator(".definition:popover-open:has(b)").boundingBox())!;
    const margins = [x, y, PHONE.viewport.width - x - width, PHONE.viewport.height - y - height];
    expect(Math.min(...margins), (await term.textContent())!).toBeGreaterThan(0);
    await page.keyboard.press("Escape");
  }
});

test("a challenge is judged by the ledger, under settings that an address cannot change", async () => {
  const url = await courseFile();
  const page = await open(browser, `${url}#lose-by-the-book`);
  await button(page, "Produce").click();
  await button(page, "Heal all, and count").click();
  await page.getByText("The ledger does not show that harm").waitFor();
  expect(await button(page, "wipe-disk").count()).toBe(0);

  const cheat = { producer: { acks: 1 }, steps: [{ at: 0, isolate: 1 }, { at: 9, produce: 1 }, { at: 3000 }] };
  await page.goto(`${url}#lose-by-the-book?counted&drill=${packed(cheat)}`);
  await region(page, "Timeline").getByText("is cut off").waitFor();
  await page.getByText("The ledger does not show that harm").waitFor();

  await page.getByText("A hint").click();
  await button(page, "Show one solution").click();
  await replica(page, 1).getByText("lost from disk").waitFor();
  await button(page, "Heal all, and count").click();
  await page.getByText("The ledger agrees").waitFor();
  await page.getByRole("link", { name: "Contents" }).click();
  await page.getByRole("link", { name: /done.*min ISR 2/ }).waitFor();
});

test("a bad language or file is refused before anything is run", async () => {
  expect(await tidemark("learn", "--lang", "fr")).toMatchObject({ code: 2, stderr: expect.stringContaining('"zh"') });
  const refused = await tidemark("learn", "--out", join(scratchFolder(), "course.txt"));
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--out a name that ends in .html") });
});
