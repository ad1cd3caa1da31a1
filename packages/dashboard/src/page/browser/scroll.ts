import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** The boxes that may scroll. The picture's log is not among them, since it has signs of its own in log-window.tsx. */
const BOXES = ".lines, .explanations, .tiles, .groups, .message-detail, .glossary, .card:has(> .matrix), textarea";

/** Scrolls a list's `.current` item into sight whenever `key` changes. The page itself never moves. */
export function useCurrentInSight(key: unknown): RefObject<HTMLOListElement | null> {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const box = list.current!;
    const { offsetTop = 0, offsetHeight = 0 } = box.querySelector<HTMLElement>(".current") ?? {};
    const underSign = Number.parseFloat(getComputedStyle(box).scrollPaddingTop);
    const [top, bottom] = [box.scrollTop + underSign, box.scrollTop + box.clientHeight - underSign];
    if (offsetTop < top || offsetTop + offsetHeight > bottom) {
      box.scrollTop = offsetTop + offsetHeight - box.clientHeight * 0.8;
    }
  }, [key]);
  return list;
}

function sidesWithMore(box: Element): string {
  const { scrollTop, scrollLeft } = box;
  const hidden = {
    above: scrollTop,
    below: box.scrollHeight - box.clientHeight - scrollTop,
    left: scrollLeft,
    right: box.scrollWidth - box.clientWidth - scrollLeft,
  };
  // Sizes are rounded to whole pixels, so one of them may be left over at the very end.
  return Object.entries(hidden)
    .flatMap(([side, pixels]) => (pixels > 1 ? side : []))
    .join(" ");
}

function markBoxes(): void {
  // All boxes are measured before any is marked. Otherwise each mark would make the browser lay the page out again.
  const measured = [...document.querySelectorAll<HTMLElement>(BOXES)].map((box) => [box, sidesWithMore(box)] as const);
  for (const [box, sides] of measured) if (box.dataset.more !== sides) box.dataset.more = sides;
}

/**
 * Keeps each scrolling box's `data-more` attribute set to the sides on which it has more to show. scroll.css draws a
 * sign there. A scrollbar would not do, since phones and macOS hide it.
 */
export function useScrollSigns(): void {
  useEffect(() => {
    let frame = 0;
    const markSoon = (): void => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(markBoxes);
    };
    const [changes, leaving] = [new MutationObserver(markSoon), new AbortController()];
    changes.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["open"] });
    for (const type of ["scroll", "resize", "input"]) {
      addEventListener(type, markSoon, { capture: true, signal: leaving.signal });
    }
    markSoon();
    return () => {
      changes.disconnect();
      leaving.abort();
    };
  }, []);
}
