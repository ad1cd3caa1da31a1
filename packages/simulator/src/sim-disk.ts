import { basename, dirname } from "node:path";
import { DiskError, type Disk, type DiskFile } from "@tidemark/runtime";
import type { Dice } from "./dice.ts";
import type { SimProcess } from "./sim-process.ts";

class SimFile {
  size = 0;
  /** How much would survive a power cut. */
  flushed = 0;
  private bytes = Buffer.alloc(0);

  /** A file that is replaced whole, not appended to. */
  constructor(readonly small: boolean) {}

  append(part: Buffer): void {
    if (this.size + part.length > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * (this.size + part.length));
    }
    this.size += part.copy(this.bytes, this.size);
  }

  read(position: number, length: number): Buffer {
    return Buffer.from(this.bytes.subarray(Math.min(position, this.size), Math.min(position + length, this.size)));
  }

  truncate(size: number): void {
    this.size = Math.min(this.size, size);
    this.flushed = Math.min(this.flushed, size);
  }
}

/** One machine's disk. It outlives the processes that use it. */
export class SimDisk {
  /** Counts every change, and those that took bytes away, so that an observer need not read it all again. */
  changes = 0;
  removals = 0;
  /** If set, the process dies in the middle of its nth write from now. */
  writesUntilCrash: number | undefined;
  private readonly folders = new Map<string, Map<string, SimFile>>();

  constructor(private readonly dice: Dice) {}

  /** Loses what was not flushed. A `ragged` cut keeps any part of it instead, and may leave small files empty. */
  cutPower({ ragged = false } = {}): void {
    for (const file of [...this.folders.values()].flatMap((files) => [...files.values()])) {
      if (!file.small) file.truncate(ragged ? this.dice.int(file.flushed, file.size) : file.flushed);
      else if (ragged && this.dice.chance(0.5)) file.truncate(file.flushed);
      file.flushed = file.size;
    }
    this.noteRemoval();
  }

  wipe(): void {
    this.folders.clear();
    this.noteRemoval();
  }

  of(owner: SimProcess): Disk {
    return {
      open: (path) => this.open(owner, path),
      readFile: (path) => this.find(path)?.read(0, Infinity),
      writeFile: (path, data, options) => {
        this.beginWrite(owner, path);
        const file = new SimFile(true);
        file.append(data);
        if (options?.durable) file.flushed = file.size;
        this.folderOf(path).set(basename(path), file);
      },
      list: (folder) => {
        const subfolders = [...this.folders.keys()].filter((path) => dirname(path) === folder && path !== folder);
        return [...(this.folders.get(folder)?.keys() ?? []), ...subfolders.map((path) => basename(path))].sort();
      },
      makeFolder: (path) => {
        this.beginWrite(owner, path);
        for (let folder = path; !this.folders.has(folder); folder = dirname(folder))
          this.folders.set(folder, new Map());
      },
      remove: (path) => {
        this.beginWrite(owner, path);
        this.folders.get(dirname(path))?.delete(basename(path));
        for (const folder of this.folders.keys()) if (`${folder}/`.startsWith(`${path}/`)) this.folders.delete(folder);
        this.noteRemoval();
      },
      busy: () => undefined,
    };
  }

  private open(owner: SimProcess, path: string): DiskFile {
    let known: SimFile | undefined;
    const find = (): SimFile | undefined => (known ??= this.find(path));
    const create = (): SimFile =>
      find() ??
      this.folderOf(path)
        .set(basename(path), (known = new SimFile(false)))
        .get(basename(path))!;
    return {
      size: () => find()?.size ?? 0,
      read: (position, length) => find()?.read(position, length) ?? Buffer.alloc(0),
      append: (parts) => {
        if (owner.alive && this.writesUntilCrash === 1) {
          const whole = Buffer.concat(parts);
          create().append(whole.subarray(0, this.dice.int(0, whole.length)));
        }
        this.beginWrite(owner, path);
        for (const part of parts) create().append(part);
      },
      truncate: (size) => {
        this.beginWrite(owner, path);
        if (size < create().size) this.noteRemoval();
        create().truncate(size);
      },
      flush: () => {
        const size = find()?.size ?? 0;
        return new Promise((resolve) =>
          owner.clock.setTimer(this.dice.between(1, 5), () => {
            if (known) known.flushed = Math.max(known.flushed, Math.min(size, known.size));
            resolve();
          }),
        );
      },
      close: () => {},
    };
  }

  private beginWrite(owner: SimProcess, path: string): void {
    this.changes++;
    if (owner.alive && this.writesUntilCrash !== undefined && --this.writesUntilCrash === 0) {
      this.writesUntilCrash = undefined;
      owner.kill();
    }
    if (!owner.alive) throw new DiskError("EIO", path);
  }

  private noteRemoval(): void {
    this.changes++;
    this.removals++;
  }

  private find(path: string): SimFile | undefined {
    return this.folders.get(dirname(path))?.get(basename(path));
  }

  private folderOf(path: string): Map<string, SimFile> {
    const folder = this.folders.get(dirname(path));
    if (folder === undefined) throw new DiskError("ENOENT", path);
    return folder;
  }
}
