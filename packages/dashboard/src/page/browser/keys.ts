import { useEffect } from "preact/hooks";

/** Runs a function for each of these keys, wherever the focus is, unless the key would be typed or is meant for a list. */
export function useKeys(actions: Readonly<Record<string, (event: KeyboardEvent) => void>>): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const { key, target, altKey, ctrlKey, metaKey } = event;
      const isTyped = (target as Element).matches?.("input:not([type=checkbox]), select, textarea");
      if (!isTyped && !altKey && !ctrlKey && !metaKey && Object.hasOwn(actions, key)) actions[key]!(event);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
