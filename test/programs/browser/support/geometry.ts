// Measures what a reader would see wrong on a page. Most functions return a list of faults, which should be empty.
import type { Page } from "playwright-core";

/** Waits until the page has drawn itself at this width. */
export async function resize(page: Page, width: number) {
  await page.setViewportSize({ width, height: 810 });
  await page.waitForFunction((wanted) => innerWidth === wanted, width);
  await page.evaluate(async () => {
    // One frame tells the page of its size, the next draws the result, and the third marks what scrolls.
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
  });
}

/** The pairs that cover each other, among the `shapes` in `scope` and all its text that is outside them. */
export const overlaps = (page: Page, scope: string, shapes: string) =>
  page.locator(scope).evaluateAll((roots, shapes) => {
    const things = roots.flatMap((root) => {
      const found = [...root.querySelectorAll(shapes)].map((one) => ({
        name: one.getAttribute("aria-label") ?? one.parentElement.textContent,
        box: one.getBoundingClientRect(),
      }));
      const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const parent = texts.currentNode.parentElement;
        const isOnShape =
          parent.closest(shapes) || (parent.matches("text") && parent.parentElement.querySelector(shapes));
        if (isOnShape) continue;
        const range = new Range();
        range.selectNode(texts.currentNode);
        found.push(...[...range.getClientRects()].map((box) => ({ name: parent.textContent, box })));
      }
      return found;
    });
    const shared = (a: DOMRect, b: DOMRect) =>
      Math.min(
        Math.min(a.right, b.right) - Math.max(a.left, b.left),
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
      );
    return things.flatMap((a, index) =>
      things.slice(index + 1).flatMap((b) => (shared(a.box, b.box) > 1.5 ? `${a.name} | ${b.name}` : [])),
    );
  }, shapes);

/** The `inner` elements that reach out of the sides of their nearest `outer` element. */
export const stickingOut = (page: Page, inner: string, outer: string) =>
  page.locator(inner).evaluateAll(
    (all, outer) =>
      all
        .filter((one) => {
          const [box, limit] = [one.getBoundingClientRect(), one.parentElement.closest(outer).getBoundingClientRect()];
          return box.width > 0 && (box.left < limit.left - 1 || box.right > limit.right + 1);
        })
        .map((one) => one.textContent.slice(0, 40)),
    outer,
  );

/** The elements whose contents are wider than they are. */
export const cutShort = (page: Page, selector: string) =>
  page.locator(selector).evaluateAll((all) =>
    all
      .filter((one) => {
        const range = new Range();
        range.selectNodeContents(one);
        return range.getBoundingClientRect().width > one.getBoundingClientRect().width + 0.1;
      })
      .map((one) => one.textContent.slice(0, 40)),
  );

/** The smallest font size among these elements, in pixels on the screen, however their drawing is scaled. */
export const smallestText = (page: Page, selector: string) =>
  page.locator(selector).evaluateAll((all) =>
    Math.min(
      ...all.map((one) => {
        const scale = one instanceof SVGGraphicsElement ? one.getScreenCTM().a : 1;
        return Math.round(Number.parseFloat(getComputedStyle(one).fontSize) * scale * 10) / 10;
      }),
    ),
  );

/** The elements that a click on their middle would miss, or that are narrower than `pixels`. */
export const hardToClick = (page: Page, selector: string, pixels: number) =>
  page.locator(selector).evaluateAll(
    (all, pixels) =>
      all
        .filter((one) => {
          one.scrollIntoView({ block: "center" });
          const { x, y, width, height } = one.getBoundingClientRect();
          return width < pixels - 0.1 || !one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        })
        .map((one) => one.getAttribute("aria-label")),
    pixels,
  );

/** Every box that scrolls but the log, with the sides on which it has more and those on which it shows a sign. */
export const scrollingBoxes = (page: Page) =>
  page.locator("#app :not(.log-window, textarea)").evaluateAll((all) =>
    all.flatMap((box) => {
      if (!/auto|scroll/.test(getComputedStyle(box).overflow)) return [];
      const before = box.scrollTop + box.scrollLeft;
      const after = box.scrollHeight - box.clientHeight + box.scrollWidth - box.clientWidth - before;
      const hasSign = (side: string) => /more/.test(getComputedStyle(box, side).content);
      const name = box.classList[0] ?? box.localName;
      return before + after > 2
        ? { name, more: [before > 1, after > 1], signs: [hasSign("::before"), hasSign("::after")] }
        : [];
    }),
  );
