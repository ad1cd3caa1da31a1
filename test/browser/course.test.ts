// The course in real Chromium, as the one file that a teacher hands out.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark } from "../support.ts";
import { launchChromium } from "./launch.mjs";
import { button, expectToFit, open, PHONE } from "./open-page.ts";

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

/** Presses the right arrow until the page asks or tells something. */
async function playUntil(page: Page, selector: string) {
  while ((await page.locator(selector).count()) === 0) await page.keyboard.press("ArrowRight");
}

test("every lesson is taken by keyboard, an incident is mended by mouse, and a reload keeps both", async () => {
  const file = join(scratchFolder(), "course.html");
  expect(await tidemark("learn", "--lang", "zh", "--out", file)).toMatchObject({ code: 0 });
  const url = pathToFileURL(file).href;
  const page = await open(browser, url, PHONE);
  await page.getByText("中文内容由语言模型撰写").waitFor();
  const lessons = await page.locator("ol").first().getByRole("link").count();
  await page.getByRole("link", { name: "开始学习" }).press("Enter");
  for (let lesson = 1; lesson <= lessons; lesson++) {
    await page.getByText(`第 ${lesson} 课`).waitFor();
    await playUntil(page, "fieldset:focus");
    expect(await page.locator(".result").count()).toBe(0);
    for (const key of ["Tab", "Space", "Enter"]) await page.keyboard.press(key);
    await playUntil(page, ".result");
    expect(await page.locator(".result").textContent()).toContain("运行结果");
    await expectToFit(page);
    expect(await page.locator(".map").ariaSnapshot()).not.toMatch(/link|Nodes/);
    await page.locator(".onward").press("Enter");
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

test("a bad language or file is refused before anything is run", async () => {
  expect(await tidemark("learn", "--lang", "fr")).toMatchObject({ code: 2, stderr: expect.stringContaining('"zh"') });
  const refused = await tidemark("learn", "--out", join(scratchFolder(), "course.txt"));
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--out a name that ends in .html") });
});
