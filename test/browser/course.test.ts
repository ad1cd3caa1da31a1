// The course in a real browser, as the one file that a teacher hands out.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark } from "../support.ts";
import { launchBrowser } from "./launch.mjs";
import { button, courseFile, expectToFit, open, packed, PHONE, region, replica } from "./open-page.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

/** Presses the right arrow until the page asks or tells something. */
async function playUntil(page: Page, selector: string) {
  while ((await page.locator(selector).count()) === 0) await page.keyboard.press("ArrowRight");
}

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
  await page.goto(`${url}#acks/1?step=99`);
  await page.getByLabel("4", { exact: true }).check();
  await button(page, "Run it").click();
  await playUntil(page, ".result");
  await page.getByText("You said 4. The run says 0.").waitFor();

  await page.goto(`${url}#order-state?step=99`);
  for (const [cause, verdict] of [
    ["did not wait", "another cause"],
    ["outside the ISR became", "17 records lost"],
  ]) {
    await page.getByLabel(cause).check();
    await button(page, "Check").click();
    await page.getByText(verdict).waitFor();
  }
  for (const [name, value, verdict] of [
    ["eligible.leader.replicas.enable", "true", "The harm is still done"],
    ["unclean.leader.election.enable", "false", "Mended: nothing is lost"],
  ]) {
    await button(page.getByRole("group", { name }), value).click();
    await button(page, "Replay").click();
    await page.getByText(verdict).waitFor();
  }
  await page.keyboard.press("?");
  await page.getByRole("dialog").getByText("The assigned replicas").waitFor();

  await page.reload();
  await page.getByText("Mended: nothing is lost").waitFor();
  await page.getByRole("link", { name: "Contents" }).click();
  await expect.poll(() => page.getByRole("img", { name: "done" }).count()).toBe(lessons + 1);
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
