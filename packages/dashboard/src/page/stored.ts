import { useState } from "preact/hooks";

// A browser may deny a page its storage. The value then lasts until the page is closed.
function read(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function write(key: string, value: unknown): void {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

/** State that survives a reload. */
export function useStored<T>(name: string, initial: T): [T, (value: T) => void] {
  const key = `tidemark.${name}`;
  const [value, setValue] = useState(() => (read(key) as T | null) ?? initial);
  return [value, (next) => (write(key, next), setValue(next))];
}
