import { useRef, useState } from "preact/hooks";
import { useWindowEvent } from "./use-window-event.ts";

// A browser may deny a page its storage. The value then lasts until the page is closed.
function read(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function write(key: string, value: unknown): boolean {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * Like `useState`, but kept in localStorage, so it survives a reload and all tabs share it. A change is applied to what
 * is stored at that moment, and not to what this tab last saw, so it cannot erase what another tab has added.
 */
export function useStoredState<T>(name: string, initial: T): [T, (change: (current: T) => T) => void] {
  const key = `tidemark.${name}`;
  /** Holds the value if the browser has refused to store it. */
  const unstored = useRef<T>(undefined);
  const current = (): T => unstored.current ?? (read(key) as T | null) ?? initial;
  const [value, setValue] = useState(current);
  useWindowEvent("storage", () => setValue(current()));
  const update = (change: (current: T) => T): void => {
    const next = change(current());
    unstored.current = write(key, next) ? undefined : next;
    setValue(next);
  };
  return [value, update];
}
