import { randomUUID } from "node:crypto";
import type { ClusterEvent, Settings } from "@tidemark/protocol";
import { serveHttp } from "@tidemark/runtime/node/http-server";
import type { Simulate } from "../live/film.ts";
import { LiveView } from "../live/live-view.ts";
import { addCommandRoutes } from "./command-routes.ts";
import { LAB_HOST } from "./layout.ts";
import { addLiveRoutes } from "./live-routes.ts";
import type { ProcessCluster } from "./process-cluster.ts";
import { announceRun } from "./running-lab.ts";
import { addStoryRoutes } from "./story-routes.ts";

export interface LabServer {
  close(): Promise<void>;
}

export interface LabOptions {
  /** Where commands look for the cluster. */
  readonly dir: string;
  /** `DEMO_TOPIC` exists, and wants light traffic. */
  readonly demo: boolean;
  /** For the demo's producer. */
  readonly producerSettings: Settings;
  /** What has happened since the cluster began to start. */
  readonly earlierEvents: readonly ClusterEvent[];
  /** For the drills and the matrix that the page runs. */
  readonly simulate: Simulate;
}

/** Serves the commands and the live view. It lives in the supervisor, so it outlives any node. */
export async function serveLab(cluster: ProcessCluster, options: LabOptions): Promise<LabServer> {
  const runId = randomUUID();
  const view = new LiveView(cluster, options.producerSettings, options.earlierEvents);
  if (options.demo) await view.startTraffic();
  const server = await serveHttp({ listen: { host: LAB_HOST, port: cluster.layout.dashboard } }, (app) => {
    addCommandRoutes(app, cluster, runId);
    addLiveRoutes(app, cluster, view);
    addStoryRoutes(app, options.simulate);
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
