import { useWindowEvent } from "./use-window-event.ts";

/** Gives the whole page keyboard shortcuts. They are off while the focus is in a field, a slider or a select box. */
export function useKeys(actions: Readonly<Record<string, (event: KeyboardEvent) => void>>): void {
  useWindowEvent("keydown", (event) => {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    const isTyped = (target as Element).matches?.("input:not([type=checkbox]), select, textarea");
    if (!isTyped && !altKey && !ctrlKey && !metaKey && Object.hasOwn(actions, key)) actions[key]!(event);
  });
}
