import type { FastifyInstance } from "fastify";

export interface Monitored {
  /** Why the process cannot do its job now, if it cannot. */
  problem(): string | undefined;
  /** Called at the first scrape, so that a process that nobody scrapes never loads prom-client. */
  loadMetrics(): Promise<{ contentType: string; scrape(): Promise<string> }>;
}

export function addMonitoringRoutes(app: FastifyInstance, monitored: Monitored): void {
  let loading: ReturnType<Monitored["loadMetrics"]> | undefined;
  app.get("/metrics", async (_request, reply) => {
    const metrics = await (loading ??= monitored.loadMetrics());
    return reply.type(metrics.contentType).send(await metrics.scrape());
  });
  app.get("/health", async (_request, reply) => {
    const message = monitored.problem();
    return message === undefined ? { healthy: true } : reply.code(503).send({ healthy: false, message });
  });
}
