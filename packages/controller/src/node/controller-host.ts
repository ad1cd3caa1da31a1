import { ExplainedError, type Environment } from "@tidemark/runtime";
import { Controller, type ControllerOptions } from "../controller.ts";
import type { ControllerFolder } from "./controller-folder.ts";
import { LevelStore } from "./level-store.ts";

/** This process's claim to be the active controller. */
export interface ControllerHost {
  /** Undefined while it stands by. */
  active(): Controller | undefined;
  /** Why it can neither act nor take over, if that is so. */
  problem(): string | undefined;
  stop(): Promise<void>;
  /** Called once no request can arrive any more. */
  close?(): Promise<void>;
}

export interface HostContext extends Omit<ControllerOptions, "store"> {
  readonly env: Environment;
  readonly folder: ControllerFolder;
}

/** With the embedded store there is one controller, and the folder's lock is its whole election. */
export async function hostSoleController({ env, folder, ...options }: HostContext): Promise<ControllerHost> {
  const store = new LevelStore(folder.levelPath);
  if (folder.clusterId !== undefined && (await store.load()).version === 0) {
    throw new ExplainedError(
      `${folder.dir} has lost its metadata, or keeps it in etcd. Give --etcd, restore a backup, or choose another --dir.`,
    );
  }
  const controller = new Controller(env, { store, ...options });
  await controller.start();
  folder.join(controller.image.cluster.clusterId);
  return {
    active: () => controller,
    // A controller whose store fails halts, so one that answers is well.
    problem: () => undefined,
    stop: async () => controller.stop(),
    close: () => store.close(),
  };
}
