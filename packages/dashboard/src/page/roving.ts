const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/**
 * Arrow keys, Home and End move among a group's buttons and links, so that a long group takes one press of Tab.
 * Returns the one that it moved to.
 */
export function rove(event: KeyboardEvent): HTMLElement | undefined {
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("button, a")];
  const at = items.indexOf(document.activeElement as HTMLElement);
  const to = { Home: 0, End: items.length - 1 }[event.key] ?? at + (STEPS[event.key] ?? NaN);
  if (Number.isNaN(to)) return undefined;
  event.preventDefault();
  event.stopPropagation();
  items[to]?.focus();
  return items[to];
}
