import type { ControllerLink, Emit, MetadataImage, Settings } from "@tidemark/metadata";
import { checkFolder, DiskError, type Address, type Environment } from "@tidemark/runtime";
import { addMonitoringRoutes, checkExposure, eventLog, haltProcess, lockFolder } from "@tidemark/runtime/node";
import { nodeEnvironment, serveHttp } from "@tidemark/runtime/node";
import { Broker } from "../broker.ts";
import { HttpControllerLink } from "./http-controller-link.ts";
import { RequestStats } from "./request-stats.ts";

interface RunBrokerOptions {
  readonly id: number;
  readonly dir: string;
  readonly listen: Address;
  readonly httpListen: Address;
  readonly advertise?: Address;
  readonly controllers: readonly string[];
  readonly settings: Settings;
  readonly token?: string;
  /**
   * A cluster that tidemark starts uses these three hooks to inject faults, and to keep the records that the broker
   * discards.
   */
  readonly wrapEnvironment?: (env: Environment, emit: Emit, metadata: () => MetadataImage) => Environment;
  readonly wrapEmit?: (emit: Emit, env: Environment) => Emit;
  readonly wrapLink?: (link: ControllerLink, env: Environment) => ControllerLink;
}

interface RunningBroker {
  readonly address: Address;
  readonly httpUrl: string;
  /** Resolves once the controller has let the broker in. */
  readonly serving: Promise<void>;
  stop(options: { controlled: boolean }): Promise<void>;
}

function healthProblem({ id, server, metadata }: Broker): string | undefined {
  if (!server.isOpen) return "The broker does not serve: it waits for the controller, or recovers its logs.";
  return metadata.isActive(id) ? undefined : "The broker is fenced, or is shutting down.";
}

/**
 * glibc gives freed memory back to the kernel, and the next fetch would then have to fault every page in again. But it
 * keeps up to twice the largest block that it has seen freed (see M_MMAP_THRESHOLD in mallopt(3)), so one large block
 * is allocated here and dropped. Its pages are never touched.
 */
function keepFreedBuffers(): void {
  Buffer.allocUnsafeSlow(16 << 20);
}

/** Makes this process a broker. Resolves once its ports are bound. */
export async function runBroker(options: RunBrokerOptions): Promise<RunningBroker> {
  const { id, dir, token } = options;
  checkExposure({ listen: options.httpListen, token });
  const log = eventLog();
  const emit: Emit = (event) => log({ time: Date.now(), node: id, ...event });
  // A broker has one data folder. When that fails it halts, as Kafka does when it has none left.
  const halt = (error: unknown): never => {
    if (error instanceof DiskError) emit({ kind: "disk-failed", code: error.code, path: error.path });
    haltProcess(error);
  };
  process.on("uncaughtException", halt);

  keepFreedBuffers();
  const bare = nodeEnvironment(halt);
  checkFolder(bare.disk, dir, `broker ${id}`);
  const unlock = await lockFolder(dir);
  const env = options.wrapEnvironment?.(bare, emit, () => broker.metadata) ?? bare;
  const link = new HttpControllerLink(options.controllers, token);
  const stats = new RequestStats();
  const broker: Broker = new Broker(env, {
    ...options,
    link: options.wrapLink?.(link, env) ?? link,
    emit: options.wrapEmit?.(emit, bare) ?? emit,
    observe: stats.observe,
  });
  const address = await broker.listen();
  const http = await serveHttp({ listen: options.httpListen, token }, (app) => {
    app.get("/v1/replicas", () => broker.replicaViews());
    app.get("/v1/groups", () => broker.groups.views());
    addMonitoringRoutes(app, {
      problem: () => healthProblem(broker),
      loadMetrics: async () => (await import("./broker-metrics.ts")).brokerMetrics(broker, stats),
    });
  });
  return {
    address,
    httpUrl: http.url,
    serving: broker.join().catch(halt),
    async stop(how) {
      await broker.stop(how).catch(halt);
      link.close();
      await Promise.all([http.close(), unlock()]);
    },
  };
}
