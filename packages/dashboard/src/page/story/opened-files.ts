// Drill files that the user has opened. Each has an address of its own, which holds only in the tab that opened it.
import type { DrillRequest } from "../../story/model.ts";

export type DrillFile = Pick<DrillRequest, "name" | "text">;

const PREFIX = "file-";
const opened = new Map<string, DrillFile>();

export const isFileId = (id: string): boolean => id.startsWith(PREFIX);

/** Keeps a file, and returns its id for the address. If the browser denies storage, the file lasts until a reload. */
export function keepFile(file: DrillFile): string {
  const id = PREFIX + Math.random().toString(36).slice(2, 10);
  opened.set(id, file);
  try {
    sessionStorage.setItem(`tidemark.${id}`, JSON.stringify(file));
  } catch {}
  return id;
}

export function keptFile(id: string): DrillFile | undefined {
  try {
    return opened.get(id) ?? (JSON.parse(sessionStorage.getItem(`tidemark.${id}`)!) as DrillFile | null) ?? undefined;
  } catch {
    return undefined;
  }
}
