import { join } from "node:path";
import type { Emit, Settings } from "@tidemark/protocol";
import { checkFolder, claimFolder, ExplainedError, type Address } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node/environment";
import { eventLog } from "@tidemark/runtime/node/event-log";
import { lockFolder } from "@tidemark/runtime/node/folder-lock";
import { haltProcess } from "@tidemark/runtime/node/halt";
import { serveHttp } from "@tidemark/runtime/node/http-server";
import { addMonitoringRoutes } from "@tidemark/runtime/node/monitoring";
import { Controller } from "../controller.ts";
import { LevelStore } from "./level-store.ts";
import { addControlRoutes } from "./routes.ts";

const OWNER = "controller";

export interface RunControllerOptions {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
  readonly token?: string;
}

export interface RunningController {
  readonly url: string;
  stop(): Promise<void>;
}

/** Makes this process a controller. */
export async function runController({
  dir,
  listen,
  settings,
  token,
}: RunControllerOptions): Promise<RunningController> {
  const log = eventLog();
  const elections = { unclean: 0 };
  const emit: Emit = (event) => {
    log({ time: Date.now(), node: "controller", ...event });
    if (event.kind === "leader-elected" && event.unclean) elections.unclean++;
  };
  const env = nodeEnvironment(haltProcess);
  const identity = checkFolder(env.disk, dir, OWNER);
  const unlock = await lockFolder(dir);
  if (identity === undefined) claimFolder(env.disk, dir, OWNER);

  const store = new LevelStore(join(dir, "metadata"));
  if (identity?.clusterId !== undefined && (await store.load()).version === 0) {
    throw new ExplainedError(`${dir} has lost its metadata. Restore it from a backup, or choose another --dir.`);
  }
  const controller = new Controller(env, { store, settings, emit });
  await controller.start();
  if (identity?.clusterId === undefined) claimFolder(env.disk, dir, OWNER, controller.image.cluster.clusterId);
  const http = await serveHttp({ listen, token }, (app) => {
    addControlRoutes(app, controller, haltProcess);
    addMonitoringRoutes(app, {
      // A controller whose store fails halts, so one that answers is well.
      problem: () => undefined,
      loadMetrics: async () =>
        (await import("./controller-metrics.ts")).controllerMetrics(() => controller.image, elections),
    });
  });
  return {
    url: http.url,
    async stop() {
      controller.stop();
      await http.close();
      await Promise.all([store.close(), unlock()]);
    },
  };
}
