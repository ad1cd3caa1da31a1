import type { FastifyInstance } from "fastify";
import * as z from "zod/mini";
import type { Cluster } from "@tidemark/cluster";
import { parseBody } from "@tidemark/cluster/node";
import { describeRules } from "@tidemark/drills";
import { ExplainedError } from "@tidemark/runtime";
import type { LiveView } from "../live/live-view.ts";
import { readCatalogue } from "./catalogue.ts";
import { renderPage } from "./page.ts";

const MAX_STREAMS = 64;
const MAX_VALUE_LENGTH = 10_000;

const whole = z.pipe(z.coerce.number(), z.int().check(z.minimum(0)));
const focusSchema = z.object({ partition: z.optional(z.string()), around: z.optional(whole) });
const pastSchema = z.extend(focusSchema, { time: whole });
const configSchema = z.object({ topic: z.string(), name: z.string(), value: z.string() });
const produceSchema = z.object({
  topic: z.string(),
  partition: z.int(),
  acks: z.enum(["0", "1", "all"]),
  value: z.string().check(z.maxLength(MAX_VALUE_LENGTH)),
});

/** Returns a function that gives, as JSON, the parts of a state that differ from those it was last given. */
function changeFinder(): (state: object) => string {
  const sent = new Map<string, string>();
  return (state) => {
    const parts = Object.entries(state).map(([name, part]) => [name, JSON.stringify(part)] as const);
    const changed = parts.filter(([name, json]) => sent.get(name) !== json);
    for (const [name, json] of changed) sent.set(name, json);
    return `{${changed.map(([name, json]) => `"${name}":${json}`).join()}}`;
  };
}

/** Serves the live view's page and its requests. These routes are no public API: they change with the page. */
export function addLiveRoutes(app: FastifyInstance, cluster: Cluster, view: LiveView, runId: string): void {
  const setup = { runId, bootstrapServers: cluster.bootstrapServers, rules: describeRules(cluster.settings) };
  app.get("/", async (_request, reply) =>
    reply
      .type("text/html; charset=utf-8")
      // Another page could frame this one, and steer a click onto "kill".
      .headers({ "content-security-policy": "frame-ancestors 'none'", "cache-control": "no-store" })
      .send(renderPage({ kind: "live", setup, catalogue: await readCatalogue() })),
  );

  let streams = 0;
  app.get("/api/live/stream", { exposeHeadRoute: false }, ({ query }, reply) => {
    const focus = parseBody(focusSchema, query);
    if (streams >= MAX_STREAMS) throw new ExplainedError(`${MAX_STREAMS} pages are open already. Close one.`);
    streams++;
    const { raw } = reply.hijack();
    raw.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" });
    const changesIn = changeFinder();
    // A page that reads slowly misses some states, so that nothing queues up for it.
    const stop = view.watch(
      focus,
      (state) => raw.writableNeedDrain || raw.write(`data: ${changesIn({ ...state, runId })}\n\n`),
    );
    raw.on("close", () => {
      streams--;
      stop();
    });
  });

  app.get("/api/live/past", async ({ query }) => {
    const { time, ...focus } = parseBody(pastSchema, query);
    return view.pastAt(time, focus);
  });
  app.post("/api/live/produce", ({ body }) => view.produce(parseBody(produceSchema, body)));
  app.post("/api/live/config", async ({ body }) => {
    const { topic, name, value } = parseBody(configSchema, body);
    await view.configure(topic, name, value);
    return {};
  });
  app.post("/api/live/traffic", async ({ body }) => {
    if (parseBody(z.object({ on: z.boolean() }), body).on) await view.startTraffic();
    else view.pauseTraffic();
    return {};
  });
}
