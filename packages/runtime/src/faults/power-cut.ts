import { basename, dirname, join } from "node:path";
import type { Disk, DiskFile } from "../environment.ts";

// Unflushed writes survive a killed process, in the page cache, but a power cut loses them. To imitate a power cut, the
// broker's disk notes how much of each file was flushed, and `power-off` later cuts every file back to that size.

const notePath = (notes: string, path: string): string => join(notes, `${basename(dirname(path))}~${basename(path)}`);
const flushedSize = (disk: Disk, note: string): number => Number(disk.readFile(note)?.toString() ?? 0);
const writeNote = (disk: Disk, note: string, size: number): void => disk.writeFile(note, Buffer.from(String(size)));

/** Keeps a note of each file's flushed size in the folder `notes`. */
export function notingFlushes(disk: Disk, notes: string): Disk {
  disk.makeFolder(notes);
  // A flush may finish after its file was removed or replaced, and must then leave the note alone.
  const flushes = new Set<{ readonly note: string }>();
  const dropFlushes = (note: string): void => {
    for (const flush of flushes) if (flush.note === note) flushes.delete(flush);
  };
  const dropNote = (note: string): void => {
    dropFlushes(note);
    disk.remove(note);
  };
  return {
    ...disk,
    remove(path) {
      // Only a replica's folder has files with notes in it, and its name ends in the partition's number.
      const inside = /-\d+$/.test(path) ? disk.list(path).map((name) => join(path, name)) : [];
      disk.remove(path);
      for (const gone of [path, ...inside]) dropNote(notePath(notes, gone));
    },
    rename(from, to) {
      const [source, target] = [notePath(notes, from), notePath(notes, to)];
      const size = flushedSize(disk, source);
      // The process may be killed between any two steps, so until the rename the note must be safe for either file.
      if (size > flushedSize(disk, target)) writeNote(disk, target, size);
      disk.rename(from, to);
      dropFlushes(target);
      if (size > 0) writeNote(disk, target, size);
      else disk.remove(target);
      dropNote(source);
    },
    open(path): DiskFile {
      const file = disk.open(path);
      const note = notePath(notes, path);
      const write = (size: number): void => writeNote(disk, note, size);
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
          const flush = { note };
          flushes.add(flush);
          try {
            await file.flush();
            if (flushes.has(flush)) write(Math.min(Math.max(size, flushedSize(disk, note)), file.size()));
          } finally {
            flushes.delete(flush);
          }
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
