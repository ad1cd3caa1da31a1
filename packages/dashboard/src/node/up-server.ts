import { randomUUID } from "node:crypto";
import { addCommandRoutes, announceRun, LOOPBACK_HOST, type ProcessCluster } from "@tidemark/cluster/node";
import type { ClusterEvent, Settings } from "@tidemark/metadata";
import { serveHttp } from "@tidemark/runtime/node";
import { createDemoTopic } from "../live/demo.ts";
import { LiveView } from "../live/live-view.ts";
import { addDrillRoute } from "./drill-route.ts";
import { addLiveRoutes } from "./live-routes.ts";

interface UpServer {
  close(): Promise<void>;
}

interface UpServerOptions {
  /** Where commands look for the cluster. */
  readonly dir: string;
  /** Create `DEMO_TOPIC`, and give it light traffic. */
  readonly demo: boolean;
  /** The settings of the producer that writes the demo's traffic. */
  readonly producerSettings: Settings;
  /** What has happened since the cluster began to start. */
  readonly earlierEvents: readonly ClusterEvent[];
}

/** Serves the commands and the live view. It runs in the process of `tidemark up` itself, so it outlives any node. */
export async function serveUp(cluster: ProcessCluster, options: UpServerOptions): Promise<UpServer> {
  const runId = randomUUID();
  if (options.demo) await createDemoTopic(cluster);
  const view = new LiveView(cluster, options.producerSettings, options.earlierEvents);
  if (options.demo) await view.startTraffic();
  const server = await serveHttp({ listen: { host: LOOPBACK_HOST, port: cluster.layout.dashboard } }, (app) => {
    addCommandRoutes(app, cluster, runId);
    addLiveRoutes(app, cluster, view, runId);
    addDrillRoute(app);
  });
  cluster.layout.dashboard = Number(new URL(server.url).port);
  cluster.saveLayout();
  const withdraw = await announceRun(options.dir, { url: server.url, runId });
  return {
    async close() {
      await withdraw();
      await Promise.all([server.close(), view.close()]);
    },
  };
}
