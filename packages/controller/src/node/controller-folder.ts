import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { MetadataUpdate } from "@tidemark/metadata";
import { checkFolder, claimFolder, upgradeFolder, type Disk } from "@tidemark/runtime";
import { lockFolder } from "@tidemark/runtime/node";
import { loadUpdate } from "../metadata-store.ts";
import { LevelStore } from "./level-store.ts";

const OWNER = "controller";

/** A controller's `--dir`. It holds the cluster's id, and the metadata too unless that is kept in etcd. */
export class ControllerFolder {
  readonly levelPath: string;

  static async open(disk: Disk, dir: string): Promise<ControllerFolder> {
    const identity = checkFolder(disk, dir, OWNER);
    const unlock = await lockFolder(dir);
    if (identity === undefined) claimFolder(disk, dir, OWNER);
    upgradeFolder(disk, dir, identity);
    return new ControllerFolder(disk, dir, identity?.clusterId, unlock);
  }

  private constructor(
    private readonly disk: Disk,
    readonly dir: string,
    public clusterId: string | undefined,
    readonly unlock: () => Promise<void>,
  ) {
    this.levelPath = join(dir, "metadata");
  }

  /** Ties the folder to a cluster. From then on the controller refuses an empty store, or another cluster's. */
  join(clusterId: string): void {
    if (this.clusterId === undefined) claimFolder(this.disk, this.dir, OWNER, clusterId);
    this.clusterId ??= clusterId;
  }

  /** What the embedded store holds, if anything. */
  async readEmbedded(): Promise<MetadataUpdate | undefined> {
    if (!existsSync(this.levelPath)) return undefined;
    const store = new LevelStore(this.levelPath);
    const update = await loadUpdate(store).finally(() => store.close());
    return update.version > 0 ? update : undefined;
  }

  /**
   * Sets the embedded store aside after a move to etcd. A controller that was started on this old copy would undo
   * elections.
   */
  retireEmbedded(): void {
    renameSync(this.levelPath, `${this.levelPath}.moved-to-etcd`);
  }
}
