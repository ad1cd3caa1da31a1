import { hostname } from "node:os";
import type { Emit, Settings } from "@tidemark/metadata";
import type { Address } from "@tidemark/runtime";
import { addMonitoringRoutes, checkExposure, eventLog, haltProcess, nodeEnvironment } from "@tidemark/runtime/node";
import { serveHttp } from "@tidemark/runtime/node";
import type { ControllerOptions } from "../controller.ts";
import { ControllerFolder } from "./controller-folder.ts";
import { EtcdHost, type EtcdOptions } from "./etcd/etcd-host.ts";
import { addControlRoutes } from "./routes.ts";
import { hostSoleController, type ControllerHost } from "./controller-host.ts";

interface RunControllerOptions {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
  readonly token?: string;
  readonly coldStart?: ControllerOptions["coldStart"];
  /** With this option the metadata is kept in etcd, where other controllers can take it over. */
  readonly etcd?: EtcdOptions;
}

interface RunningController {
  readonly url: string;
  stop(): Promise<void>;
}

/** Makes this process a controller. With etcd, it may still be standing by when this resolves. */
export async function runController({
  dir,
  listen,
  settings,
  token,
  coldStart,
  etcd,
}: RunControllerOptions): Promise<RunningController> {
  checkExposure({ listen, token });
  const log = eventLog();
  const elections = { unclean: 0 };
  const emit: Emit = (event) => {
    log({ time: Date.now(), node: "controller", ...event });
    if (event.kind === "leader-elected" && event.unclean) elections.unclean++;
  };
  const env = nodeEnvironment(haltProcess);
  const folder = await ControllerFolder.open(env.disk, dir);
  const context = { env, folder, settings, emit, coldStart };
  const host: ControllerHost = await (etcd ? EtcdHost.create(context, etcd) : hostSoleController(context));
  const http = await serveHttp({ listen, token }, (app) => {
    addControlRoutes(app, host, haltProcess);
    addMonitoringRoutes(app, {
      problem: () => host.problem(),
      loadMetrics: async () =>
        (await import("./controller-metrics.ts")).controllerMetrics(() => host.active()?.image, elections),
    });
  });
  // Only a controller that brokers can reach may ask to be the active one.
  if (host instanceof EtcdHost) host.startCampaigning(`${http.url} on ${hostname()}`);
  return {
    url: http.url,
    async stop() {
      await host.stop();
      await http.close();
      await Promise.all([host.close?.(), folder.unlock()]);
    },
  };
}
