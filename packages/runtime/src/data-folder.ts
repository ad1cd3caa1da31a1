import { join } from "node:path";
import type { Disk } from "./environment.ts";
import { BadInputError, DiskError } from "./errors.ts";

/** Raise this when a release stores what an earlier one would misread. docs/architecture.md lists the formats. */
export const FORMAT_VERSION = 3;

const IDENTITY_FILE = "tidemark.json";
// What a folder may hold before it has an identity: our lock, a half-written identity, and what file systems add.
const UNCLAIMED = new Set([".lock", `${IDENTITY_FILE}.tmp`, "lost+found", ".DS_Store"]);

/** Says whose data a folder holds, like Kafka's `meta.properties`. */
export interface FolderIdentity {
  readonly formatVersion: number;
  /** "controller", "broker 2", or "cluster" for the folder of `tidemark up`. */
  readonly owner: string;
  /** Missing until the node has joined a cluster. */
  readonly clusterId?: string;
}

/** Refuses a folder that `owner` must not use, without touching it. Returns undefined for a new folder. */
export function checkFolder(disk: Disk, dir: string, owner: string): FolderIdentity | undefined {
  const path = join(dir, IDENTITY_FILE);
  let bytes: Buffer | undefined;
  try {
    bytes = disk.readFile(path);
  } catch (error) {
    const isFile = error instanceof DiskError && error.code === "ENOTDIR";
    throw isFile ? new BadInputError(`${dir} is not a folder. Choose another --dir.`) : error;
  }
  if (bytes === undefined) {
    if (disk.list(dir).every((name) => UNCLAIMED.has(name))) return undefined;
    throw new BadInputError(`${dir} holds other files and no ${IDENTITY_FILE}. Choose an empty folder with --dir.`);
  }
  const identity = parseIdentity(bytes, path);
  if (identity.formatVersion > FORMAT_VERSION) {
    throw new BadInputError(
      `${dir} has data format ${identity.formatVersion}, and this tidemark reads up to ${FORMAT_VERSION}. ` +
        `Upgrade tidemark, or choose another --dir.`,
    );
  }
  if (identity.owner !== owner) {
    throw new BadInputError(`${dir} holds the data of "${identity.owner}", not of "${owner}". Choose another --dir.`);
  }
  return identity;
}

/** Call this before writing to a folder. An older release then refuses it, and does not take new data for damage. */
export function upgradeFolder(disk: Disk, dir: string, identity: FolderIdentity | undefined): void {
  if (identity && identity.formatVersion < FORMAT_VERSION) claimFolder(disk, dir, identity.owner, identity.clusterId);
}

export function claimFolder(disk: Disk, dir: string, owner: string, clusterId?: string): void {
  const identity: FolderIdentity = { formatVersion: FORMAT_VERSION, owner, clusterId };
  disk.makeFolder(dir);
  disk.writeFile(join(dir, IDENTITY_FILE), Buffer.from(`${JSON.stringify(identity)}\n`), { durable: true });
}

function parseIdentity(bytes: Buffer, path: string): FolderIdentity {
  const damaged = new BadInputError(`${path} is damaged. Restore it from a backup, or choose another --dir.`);
  let identity: Partial<FolderIdentity> | null;
  try {
    identity = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw damaged;
  }
  if (typeof identity?.formatVersion !== "number") throw damaged;
  return identity as FolderIdentity;
}
