import { renameSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ClusterEvent } from "@tidemark/metadata";
import { SEGMENT_SUFFIX } from "@tidemark/protocol";
import { BadInputError, checkFolder, claimFolder, DiskError, loseUnflushed, upgradeFolder } from "@tidemark/runtime";
import type { Disk, DiskFile } from "@tidemark/runtime";
import { lockFolder } from "@tidemark/runtime/node";
import { DISCARDS_FOLDER } from "../replica-files/discards.ts";

const OWNER = "cluster";
const EVENTS_FILE = "events.jsonl";
const MAX_EVENTS_BYTES = 16 << 20;

function makeScratchFolder(): Promise<string> {
  return mkdtemp(join(tmpdir(), "tidemark-")).catch(({ code }: NodeJS.ErrnoException) => {
    throw new BadInputError(
      `Cannot make a folder in ${tmpdir()} (${code}). Set TMPDIR to a folder that you may write to.`,
    );
  });
}

/**
 * The folder of a whole cluster. tidemark's notes about a broker, such as what it has flushed, are kept outside that
 * broker's own folder.
 */
export class ClusterFolder {
  private events: DiskFile;

  /** Opens and locks `dir`. Without `dir`, it makes a temporary folder. */
  static async open(disk: Disk, dir: string | undefined): Promise<ClusterFolder> {
    if (dir === undefined) return new ClusterFolder(disk, await makeScratchFolder());
    const identity = checkFolder(disk, dir, OWNER);
    disk.makeFolder(dir);
    const unlock = await lockFolder(dir);
    if (identity === undefined) claimFolder(disk, dir, OWNER);
    upgradeFolder(disk, dir, identity);
    return new ClusterFolder(disk, dir, unlock);
  }

  private constructor(
    private readonly disk: Disk,
    readonly dir: string,
    private readonly unlock?: () => Promise<void>,
  ) {
    this.events = disk.open(join(dir, EVENTS_FILE));
    // A supervisor that was killed has left its discards behind, and the brokers would go on adding to them.
    disk.remove(join(dir, DISCARDS_FOLDER));
  }

  get controllerDir(): string {
    return join(this.dir, "controller");
  }

  brokerDir(id: number): string {
    return join(this.dir, `broker-${id}`);
  }

  flushNotes(id: number): string {
    return join(this.dir, "flushed", `broker-${id}`);
  }

  /** Appends an event to events.jsonl. A full file is renamed, and replaces the previous full one. */
  keep(event: ClusterEvent): void {
    const path = join(this.dir, EVENTS_FILE);
    try {
      this.events.append([Buffer.from(`${JSON.stringify(event)}\n`)]);
      if (this.events.size() < MAX_EVENTS_BYTES) return;
      this.events.close();
      renameSync(path, `${path}.1`);
      this.events = this.disk.open(path);
    } catch (error) {
      // On a disk that is really full, the supervisor must live to tell why the brokers halt.
      if (!(error instanceof DiskError)) throw error;
    }
  }

  loseUnflushed(id: number): void {
    const dir = this.brokerDir(id);
    const replicas = this.disk.list(dir).filter((name) => /-\d+$/.test(name));
    const files = replicas.flatMap((replica) =>
      this.disk.list(join(dir, replica)).map((name) => join(dir, replica, name)),
    );
    loseUnflushed(
      this.disk,
      this.flushNotes(id),
      files.filter((path) => path.endsWith(SEGMENT_SUFFIX)),
    );
  }

  wipe(id: number): void {
    this.disk.remove(this.brokerDir(id));
    this.disk.remove(this.flushNotes(id));
  }

  async close(): Promise<void> {
    this.events.close();
    await this.unlock?.();
  }
}
