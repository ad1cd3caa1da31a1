import { basename, dirname, join } from "node:path";
import type { Disk, DiskFile } from "../environment.ts";

// A killed process leaves its unflushed writes in the page cache, where a power cut would not. To play one, the
// broker's disk notes how much of each file was flushed, and the lab later cuts every file back to its note.

const notePath = (notes: string, path: string): string => join(notes, `${basename(dirname(path))}~${basename(path)}`);
const flushedSize = (disk: Disk, note: string): number => Number(disk.readFile(note)?.toString() ?? 0);

/** Keeps a note of each file's flushed size in the folder `notes`. */
export function notingFlushes(disk: Disk, notes: string): Disk {
  disk.makeFolder(notes);
  return {
    ...disk,
    open(path): DiskFile {
      const file = disk.open(path);
      const note = notePath(notes, path);
      const write = (size: number): void => disk.writeFile(note, Buffer.from(String(size)));
      const lowerNote = (): void => {
        if (flushedSize(disk, note) > file.size()) write(file.size());
      };
      lowerNote();
      return {
        ...file,
        truncate(size) {
          file.truncate(size);
          lowerNote();
        },
        async flush() {
          const size = file.size();
          await file.flush();
          write(Math.min(Math.max(size, flushedSize(disk, note)), file.size()));
        },
      };
    },
  };
}

/** Cuts each of a dead broker's `paths` to what `notingFlushes` saw flushed. */
export function loseUnflushed(disk: Disk, notes: string, paths: readonly string[]): void {
  for (const path of paths) {
    const file = disk.open(path);
    file.truncate(Math.min(file.size(), flushedSize(disk, notePath(notes, path))));
    file.close();
  }
}
