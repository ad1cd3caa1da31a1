import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { scratchFolder, tidemark } from "../../../support/command.ts";

/** Opens a page that fails the test if it throws, breaks its content policy or loads anything from elsewhere. */
export async function open(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 810 }, ...options });
  const faults: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  const own = [url.split("#")[0], "blob:", "data:"];
  page.on("request", (request) => own.some((start) => request.url().startsWith(start)) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Writes the file that a teacher hands out, and returns its address. */
export async function courseFile(...options: string[]): Promise<string> {
  const file = join(scratchFolder(), "course.html");
  expect(await tidemark("learn", ...options, "--out", file)).toMatchObject({ code: 0 });
  return pathToFileURL(file).href;
}

/** A drill as an address carries it. */
export const packed = (drill: object | string): string =>
  deflateSync(typeof drill === "string" ? drill : JSON.stringify(drill)).toString("base64url");

export const PHONE = { viewport: { width: 390, height: 844 }, colorScheme: "dark", reducedMotion: "reduce" } as const;

export const button = (within, name: string | RegExp) => within.getByRole("button", { name, exact: true });
export const replica = (page: Page, broker: number) => page.getByRole("group", { name: `Replica on broker ${broker}` });
export const region = (page: Page, name: string) => page.getByRole("region", { name });
export const choice = (page: Page, name: string, value: string) =>
  button(page.getByRole("group", { name, exact: true }), value);
/** Reads one of the ledger's counts, such as "lost". */
export const figure = (page: Page, name: string) => region(page, "Ledger").locator(`.${name} dd`).textContent();

/** Nothing sticks out sideways, and no button is squeezed. */
export async function expectToFit(page: Page) {
  const seen = await page.evaluate(() => ({
    overflow: Math.max(0, document.documentElement.scrollWidth - innerWidth),
    squeezed: [...document.querySelectorAll<HTMLElement>("button:not(.term)")]
      .filter((one) => one.checkVisibility() && one.offsetWidth < 24)
      .map((one) => one.textContent),
  }));
  expect(seen).toEqual({ overflow: 0, squeezed: [] });
}
