import { ExplainedError, type Environment } from "@tidemark/runtime";
import { Controller, type ControllerOptions } from "../controller.ts";
import type { ControllerFolder } from "./controller-folder.ts";
import { LevelStore } from "./level-store.ts";

/**
 * Runs the `Controller` of this process. With the embedded store it is always active, and with etcd only while it is
 * elected.
 */
export interface ControllerHost {
  /** The controller, or undefined while this process stands by. */
  active(): Controller | undefined;
  /** Says why this process can neither act as the controller nor take over, if that is so. */
  problem(): string | undefined;
  stop(): Promise<void>;
  /** This is called after `stop`, once no request can arrive any more. */
  close?(): Promise<void>;
}

export interface HostContext extends Omit<ControllerOptions, "store"> {
  readonly env: Environment;
  readonly folder: ControllerFolder;
}

/** With the embedded store there is only one controller. The lock on its folder keeps a second from starting. */
export async function hostSoleController({ env, folder, ...options }: HostContext): Promise<ControllerHost> {
  const store = new LevelStore(folder.levelPath);
  if (folder.clusterId !== undefined && (await store.load()).version === 0) {
    throw new ExplainedError(
      `${folder.dir} has lost its metadata, or keeps it in etcd. ` +
        "Give --etcd, restore a backup, or choose another --dir.",
    );
  }
  const controller = new Controller(env, { store, ...options });
  await controller.start();
  folder.join(controller.image.cluster.clusterId);
  return {
    active: () => controller,
    // A controller halts when its store fails, so a controller that answers is healthy.
    problem: () => undefined,
    stop: async () => controller.stop(),
    close: () => store.close(),
  };
}
