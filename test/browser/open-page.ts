import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

/** Opens a page that fails the test if it throws, breaks its content policy or loads anything from elsewhere. */
export async function open(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 810 }, ...options });
  const faults: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const PHONE = { viewport: { width: 390, height: 844 }, colorScheme: "dark", reducedMotion: "reduce" } as const;

export const button = (within, name: string | RegExp) => within.getByRole("button", { name, exact: true });
export const replica = (page: Page, broker: number) => page.getByRole("group", { name: `Replica on broker ${broker}` });
export const region = (page: Page, name: string) => page.getByRole("region", { name });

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
