// Roving focus: a group of buttons takes one press of Tab, and the arrow keys move the focus within the group.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

const itemsIn = (group: Element): HTMLElement[] => [
  ...group.querySelectorAll<HTMLElement>("button:enabled, a, [role=button]"),
];

function moveTo(item: HTMLElement | undefined, event: KeyboardEvent): HTMLElement | undefined {
  // The page would otherwise take the same key as a step of its story.
  event.preventDefault();
  event.stopPropagation();
  item?.focus();
  return item;
}

/** Handles the arrow keys, Home and End for a group of buttons and links. Returns the item that got the focus. */
export function rove(event: KeyboardEvent): HTMLElement | undefined {
  const items = itemsIn(event.currentTarget as Element);
  const at = items.indexOf(document.activeElement as HTMLElement);
  const to = { Home: 0, End: items.length - 1 }[event.key] ?? at + (STEPS[event.key] ?? NaN);
  return Number.isNaN(to) || event.altKey || event.metaKey ? undefined : moveTo(items[to], event);
}

/** Like `rove`, for a group whose children are rows. Up and down stay in the same column, or as near it as they can. */
export function roveInGrid(event: KeyboardEvent): void {
  if (!["ArrowUp", "ArrowDown"].includes(event.key)) return void rove(event);
  const from = event.target as Element;
  const rows = [...(event.currentTarget as Element).children];
  const row = rows[rows.findIndex((one) => one.contains(from)) + STEPS[event.key]!];
  const columnOf = (item: Element): number => [...item.parentElement!.children].indexOf(item);
  moveTo(row && itemsIn(row).findLast((item) => columnOf(item) <= columnOf(from)), event);
}

interface RovingProps<T> {
  readonly ref: RefObject<T | null>;
  onFocusIn(event: FocusEvent): void;
  onKeyDown(event: KeyboardEvent): void;
}

/**
 * Returns the props that make a group one stop of Tab. The stop is the item that last had the focus, or else the
 * pressed one. A group in an SVG also needs a tabindex of -1, since Chromium stops at any shape that listens for the
 * focus.
 */
export function useRoving<T extends Element>(onKeyDown: (event: KeyboardEvent) => void = rove): RovingProps<T> {
  const [ref, last] = [useRef<T>(null), useRef<EventTarget>(null)];
  const placeStop = (): void => {
    const items = itemsIn(ref.current!);
    const stop =
      items.find((item) => item === last.current) ??
      items.find((item) => item.matches("[aria-pressed=true]")) ??
      items[0];
    for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  };
  // Any render may have added an item, or disabled the one that was the stop.
  useLayoutEffect(placeStop);
  const onFocusIn = ({ target }: FocusEvent): void => {
    last.current = target;
    placeStop();
  };
  return { ref, onFocusIn, onKeyDown };
}
