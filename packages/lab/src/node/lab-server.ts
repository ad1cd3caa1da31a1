import { randomUUID } from "node:crypto";
import type { Settings } from "@tidemark/protocol";
import { serveHttp } from "@tidemark/runtime/node/http-server";
import { addCommandRoutes } from "./command-routes.ts";
import { LAB_HOST } from "./layout.ts";
import type { ProcessCluster } from "./process-cluster.ts";
import { announceRun } from "./running-lab.ts";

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
}

/** Serves the commands and the live view. It lives in the supervisor, so it outlives any node. */
export async function serveLab(cluster: ProcessCluster, options: LabOptions): Promise<LabServer> {
  const runId = randomUUID();
  const server = await serveHttp({ listen: { host: LAB_HOST, port: cluster.layout.dashboard } }, (app) => {
    addCommandRoutes(app, cluster, runId);
    // The live view adds its routes here, and ends its work in an onClose hook.
  });
  cluster.layout.dashboard = Number(new URL(server.url).port);
  cluster.saveLayout();
  const withdraw = await announceRun(options.dir, { url: server.url, runId });
  return {
    async close() {
      await withdraw();
      await server.close();
    },
  };
}
