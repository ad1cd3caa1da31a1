import { basename, dirname } from "node:path";
import { DiskError, type Disk, type DiskFile } from "@tidemark/runtime";
import type { Dice } from "./dice.ts";
import type { SimProcess } from "./sim-process.ts";

class SimFile {
  size = 0;
  /** How much would survive a power cut. */
  flushed = 0;
  private bytes = Buffer.alloc(0);

  /** A `small` file is replaced whole, and never appended to. */
  constructor(readonly small: boolean) {}

  append(part: Buffer): void {
    if (this.size + part.length > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * (this.size + part.length));
    }
    this.size += part.copy(this.bytes, this.size);
  }

  read(position: number, length: number): Buffer {
    const copy = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - position)));
    if (copy.length > 0) this.bytes.copy(copy, 0, position);
    return copy;
  }

  truncate(size: number): void {
    this.size = Math.min(this.size, size);
    this.flushed = Math.min(this.flushed, size);
  }
}

/** Counts the changes to a folder's files, so that an observer need not read them all. A removal takes bytes away. */
export class FolderActivity {
  changes = 0;
  removals = 0;
}

/** One machine's disk. It outlives the processes that use it. */
export class SimDisk {
  /** If set, the process dies in the middle of its nth write from now. */
  writesUntilCrash: number | undefined;
  private readonly folders = new Map<string, Map<string, SimFile>>();
  private readonly watched = new Map<string, FolderActivity>();

  constructor(private readonly dice: Dice) {}

  /** Starts to count the changes to a folder, which need not be there yet. */
  watch(folder: string): FolderActivity {
    if (!this.watched.has(folder)) this.watched.set(folder, new FolderActivity());
    return this.watched.get(folder)!;
  }

  /** Loses what was not flushed. A `ragged` cut keeps any part of it instead, and may leave small files empty. */
  cutPower({ ragged = false, folder = "/" } = {}): void {
    const hit = [...this.folders].filter(([path]) => path.startsWith(folder));
    for (const file of hit.flatMap(([, files]) => [...files.values()])) {
      if (!file.small) file.truncate(ragged ? this.dice.int(file.flushed, file.size) : file.flushed);
      else if (ragged && this.dice.chance(0.5)) file.truncate(file.flushed);
      file.flushed = file.size;
    }
    for (const folder of this.folders.keys()) this.noteRemoval(folder);
  }

  wipe(): void {
    for (const folder of this.folders.keys()) this.noteRemoval(folder);
    this.folders.clear();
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
        const names = [...(this.folders.get(folder)?.keys() ?? [])];
        for (const path of this.folders.keys()) {
          if (path.length > folder.length && path.startsWith(folder) && dirname(path) === folder)
            names.push(basename(path));
        }
        return names.sort();
      },
      makeFolder: (path) => {
        this.beginWrite(owner, path);
        for (let folder = path; !this.folders.has(folder); folder = dirname(folder))
          this.folders.set(folder, new Map());
      },
      link: (from, to) => {
        this.beginWrite(owner, to);
        const file = this.find(from);
        if (file === undefined) throw new DiskError("ENOENT", to);
        if (this.find(to)) throw new DiskError("EEXIST", to);
        this.folderOf(to).set(basename(to), file);
      },
      rename: (from, to) => {
        this.beginWrite(owner, to);
        const file = this.find(from);
        if (file === undefined) throw new DiskError("ENOENT", to);
        this.folderOf(from).delete(basename(from));
        this.folderOf(to).set(basename(to), file);
        this.noteRemoval(dirname(to));
      },
      remove: (path) => {
        this.beginWrite(owner, path);
        if (this.folders.get(dirname(path))?.delete(basename(path))) this.noteRemoval(dirname(path));
        if (!this.folders.has(path)) return;
        for (const folder of this.folders.keys()) {
          if (`${folder}/`.startsWith(`${path}/`) && this.folders.delete(folder)) this.noteRemoval(folder);
        }
      },
      busy: () => undefined,
    };
  }

  private open(owner: SimProcess, path: string): DiskFile {
    const [folder, name] = [dirname(path), basename(path)];
    let known: SimFile | undefined;
    const find = (): SimFile | undefined => (known ??= this.folders.get(folder)?.get(name));
    const create = (): SimFile =>
      find() ??
      this.folderOf(path)
        .set(name, (known = new SimFile(false)))
        .get(name)!;
    return {
      size: () => find()?.size ?? 0,
      read: (position, length) => find()?.read(position, length) ?? Buffer.alloc(0),
      region: (position, length) => find()?.read(position, length),
      append: (parts) => {
        if (owner.alive && !owner.isDriver && this.writesUntilCrash === 1) {
          const whole = Buffer.concat(parts);
          create().append(whole.subarray(0, this.dice.int(0, whole.length)));
        }
        this.beginWrite(owner, path, folder);
        for (const part of parts) create().append(part);
      },
      truncate: (size) => {
        this.beginWrite(owner, path);
        if (size < create().size) this.noteRemoval(folder);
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

  private beginWrite(owner: SimProcess, path: string, folder = dirname(path)): void {
    const activity = this.watched.get(folder);
    if (activity) activity.changes++;
    if (owner.alive && !owner.isDriver && this.writesUntilCrash !== undefined && --this.writesUntilCrash === 0) {
      this.writesUntilCrash = undefined;
      owner.kill();
    }
    if (!owner.alive) throw new DiskError("EIO", path);
  }

  private noteRemoval(folder: string): void {
    const activity = this.watched.get(folder);
    if (activity === undefined) return;
    activity.changes++;
    activity.removals++;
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
