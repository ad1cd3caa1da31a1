import fs from "node:fs";
import { dirname } from "node:path";
import pLimit from "p-limit";
import type { Disk, DiskFile } from "../environment.ts";
import { DiskError } from "../errors.ts";
import { NodeFileRegion, type RegionSource } from "./file-region.ts";
import { canSendfile } from "./sendfile.ts";

// A broker may hold more segments than the system allows open files. Every system allows this many.
const FEW_FILES = 64;
const MAX_OPEN_FILES = 3000;
const LARGE_FILE_BYTES = 64 << 20;
// Each flush takes a descriptor, so few may be under way. Node's thread pool runs only four at a time anyway.
const limitFlushes = pLimit(16);

let openFileLimit: number | undefined;

/** Files may take half of the process's descriptors, which leaves the rest for sockets. */
function readOpenFileLimit(): number {
  Object.assign(process.report, { excludeNetwork: true });
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | "unlimited" } } };
  const soft = userLimits?.open_files.soft;
  return typeof soft === "number" ? Math.min(MAX_OPEN_FILES, soft / 2) : MAX_OPEN_FILES;
}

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

/** A file's blocks are freed at its last close, which is slow for a large file. So another thread closes it. */
function unlinking(path: string, unlink: () => void): void {
  const isLarge = (fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LARGE_FILE_BYTES;
  const fd = isLarge ? unlessMissing(path, () => fs.openSync(path, "r")) : undefined;
  try {
    unlink();
  } finally {
    if (fd !== undefined) fs.close(fd, () => {});
  }
}

function openFile(path: string, openFiles: Set<DiskFile>, readOnly: boolean): DiskFile {
  let size = unlessMissing(path, () => fs.statSync(path, { throwIfNoEntry: false }))?.size ?? 0;
  let fd: number | undefined;
  let nameFlushed = false;
  let writtenAt = Date.now();
  const descriptor = (): number => {
    if (fd !== undefined) return fd;
    const isFull = openFiles.size >= FEW_FILES && openFiles.size >= (openFileLimit ??= readOpenFileLimit());
    if (isFull) openFiles.values().next().value!.close();
    openFiles.add(file);
    if (readOnly) return (fd = fs.openSync(path, "r"));
    // Reading a file that another process has just deleted must not bring it back, empty.
    return (fd = fs.openSync(path, fs.constants.O_RDWR | (size === 0 ? fs.constants.O_CREAT : 0)));
  };
  const source: RegionSource = {
    unsent: new Set(),
    descriptor: () => attempt(path, descriptor),
    read: (position, length) => file.read(position, length),
  };
  // A region must keep its bytes, so it reads them into memory before the file is cut or closed.
  const readUnsentRegions = (): void => source.unsent.forEach((region) => region.read());
  const file: DiskFile = {
    size: () => size,
    append: (parts) =>
      attempt(path, () => {
        const length = parts.reduce((sum, part) => sum + part.length, 0);
        const written = fs.writevSync(descriptor(), parts, size);
        // libuv retries a short write, so one that is still short ran out of space.
        if (written < length) throw new DiskError("ENOSPC", path);
        size += length;
        writtenAt = Date.now();
      }),
    read: (position, length) =>
      attempt(path, () => {
        const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - position)));
        if (bytes.length === 0) return bytes;
        return bytes.subarray(0, fs.readSync(descriptor(), bytes, 0, bytes.length, position));
      }),
    region(position, length) {
      if (!canSendfile()) return undefined;
      const found = attempt(path, () => fs.fstatSync(descriptor()));
      const isAsWritten = found.size === size && Math.floor(found.mtimeMs) <= writtenAt;
      return isAsWritten ? new NodeFileRegion(source, position, length) : undefined;
    },
    truncate(newSize) {
      readUnsentRegions();
      attempt(path, () => fs.ftruncateSync(descriptor(), newSize));
      size = newSize;
      writtenAt = Date.now();
    },
    async flush() {
      await limitFlushes(fsync, path);
      if (!nameFlushed) await limitFlushes(fsync, dirname(path));
      nameFlushed = true;
    },
    close() {
      readUnsentRegions();
      if (fd !== undefined) fs.closeSync(fd);
      fd = undefined;
      openFiles.delete(file);
    },
  };
  return file;
}

/** With `readOnly` it opens files for reading alone, as a backup or another user's folder demands. */
export function nodeDisk({ readOnly = false } = {}): Disk {
  const openFiles = new Set<DiskFile>();
  return {
    open: (path) => openFile(path, openFiles, readOnly),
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
    link: (from, to) => attempt(to, () => fs.linkSync(from, to)),
    rename: (from, to) =>
      attempt(to, () => {
        fsyncNow(dirname(to));
        unlinking(to, () => fs.renameSync(from, to));
        fsyncNow(dirname(to));
      }),
    remove: (path) => attempt(path, () => unlinking(path, () => fs.rmSync(path, { recursive: true, force: true }))),
    busy: () => undefined,
  };
}
