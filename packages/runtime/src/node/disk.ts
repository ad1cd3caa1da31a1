import fs from "node:fs";
import { dirname } from "node:path";
import type { Disk, DiskFile } from "../environment.ts";
import { DiskError } from "../errors.ts";

// A broker may hold more segments than the system allows open files.
const MAX_OPEN_FILES = 3000;

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "EIO";

function attempt<T>(path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw new DiskError(codeOf(error), path);
  }
}

function unlessMissing<T>(path: string, operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new DiskError(codeOf(error), path);
  }
}

async function fsync(path: string): Promise<void> {
  try {
    const handle = await fs.promises.open(path, "r");
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    // Retention or truncation may delete a file while it waits to be flushed.
    if (codeOf(error) !== "ENOENT") throw new DiskError(codeOf(error), path);
  }
}

function fsyncNow(path: string): void {
  const fd = fs.openSync(path, "r");
  fs.fsyncSync(fd);
  fs.closeSync(fd);
}

function openFile(path: string, openFiles: Set<DiskFile>): DiskFile {
  let size = unlessMissing(path, () => fs.statSync(path, { throwIfNoEntry: false }))?.size ?? 0;
  let fd: number | undefined;
  let nameFlushed = false;
  const descriptor = (): number => {
    if (fd !== undefined) return fd;
    if (openFiles.size >= MAX_OPEN_FILES) openFiles.values().next().value!.close();
    openFiles.add(file);
    // Reading a file that another process has just deleted must not bring it back, empty.
    return (fd = fs.openSync(path, fs.constants.O_RDWR | (size === 0 ? fs.constants.O_CREAT : 0)));
  };
  const file: DiskFile = {
    size: () => size,
    append: (parts) =>
      attempt(path, () => {
        const length = parts.reduce((sum, part) => sum + part.length, 0);
        const written = fs.writevSync(descriptor(), parts, size);
        // libuv retries a short write, so one that is still short ran out of space.
        if (written < length) throw new DiskError("ENOSPC", path);
        size += length;
      }),
    read: (position, length) =>
      attempt(path, () => {
        const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - position)));
        if (bytes.length === 0) return bytes;
        return bytes.subarray(0, fs.readSync(descriptor(), bytes, 0, bytes.length, position));
      }),
    truncate(newSize) {
      attempt(path, () => fs.ftruncateSync(descriptor(), newSize));
      size = newSize;
    },
    async flush() {
      await fsync(path);
      if (!nameFlushed) await fsync(dirname(path));
      nameFlushed = true;
    },
    close() {
      if (fd !== undefined) fs.closeSync(fd);
      fd = undefined;
      openFiles.delete(file);
    },
  };
  return file;
}

export function nodeDisk(): Disk {
  const openFiles = new Set<DiskFile>();
  return {
    open: (path) => openFile(path, openFiles),
    readFile: (path) => unlessMissing(path, () => fs.readFileSync(path)),
    writeFile: (path, data, options) =>
      attempt(path, () => {
        fs.writeFileSync(`${path}.tmp`, data);
        if (options?.durable) fsyncNow(`${path}.tmp`);
        fs.renameSync(`${path}.tmp`, path);
        if (options?.durable) fsyncNow(dirname(path));
      }),
    list: (folder) => unlessMissing(folder, () => fs.readdirSync(folder).sort()) ?? [],
    makeFolder: (path) => void attempt(path, () => fs.mkdirSync(path, { recursive: true })),
    remove: (path) => attempt(path, () => fs.rmSync(path, { recursive: true, force: true })),
    busy: () => undefined,
  };
}
