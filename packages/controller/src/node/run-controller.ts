import { hostname } from "node:os";
import type { Emit, Settings } from "@tidemark/metadata";
import type { Address } from "@tidemark/runtime";
import { addMonitoringRoutes, checkExposure, eventLog, haltProcess, nodeEnvironment } from "@tidemark/runtime/node";
import { serveHttp } from "@tidemark/runtime/node";
import type { ControllerOptions } from "../controller.ts";
import { ControllerFolder } from "./controller-folder.ts";
import { ContestedSeat, type EtcdOptions } from "./etcd/contested-seat.ts";
import { addControlRoutes } from "./routes.ts";
import { takeOnlySeat, type Seat } from "./seat.ts";

export interface RunControllerOptions {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
  readonly token?: string;
  readonly coldStart?: ControllerOptions["coldStart"];
  /** Keeps the metadata in etcd, where other controllers can take it over. */
  readonly etcd?: EtcdOptions;
}

export interface RunningController {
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
  const seat: Seat = await (etcd ? ContestedSeat.create(context, etcd) : takeOnlySeat(context));
  const http = await serveHttp({ listen, token }, (app) => {
    addControlRoutes(app, seat, haltProcess);
    addMonitoringRoutes(app, {
      problem: () => seat.problem(),
      loadMetrics: async () =>
        (await import("./controller-metrics.ts")).controllerMetrics(() => seat.active()?.image, elections),
    });
  });
  // Only a controller that brokers can reach may ask to be the active one.
  if (seat instanceof ContestedSeat) seat.contest(`${http.url} on ${hostname()}`);
  return {
    url: http.url,
    async stop() {
      await seat.leave();
      await http.close();
      await Promise.all([seat.close?.(), folder.unlock()]);
    },
  };
}
