import type { FastifyInstance } from "fastify";
import * as z from "zod/mini";
import { parseBody, processClusters } from "@tidemark/cluster/node";
import { ExplainedError, messageOf } from "@tidemark/runtime";
import { MAX_DRILL_BYTES } from "../story/model.ts";

/** Each run starts a cluster of real processes, so only a few may run at a time. */
const MAX_RUNS = 3;

const requestSchema = z.object({
  name: z.string().check(z.maxLength(255)),
  text: z.string().check(z.maxLength(MAX_DRILL_BYTES)),
  contrast: z.optional(z.int()),
});

/**
 * Lets the page run a drill on real processes; it needs no server to simulate one. The response has a line of JSON for
 * each piece of progress, and the run stops when the page goes away.
 */
export function addDrillRoute(app: FastifyInstance): void {
  const runs = new Set<Promise<unknown>>();
  // Closing the server closes each connection, which stops its run.
  app.addHook("onClose", () => Promise.all(runs));

  app.post("/api/live/drill", async ({ body }, reply) => {
    const { readRequest, recordRequested } = await import("../story/requested-drill.ts");
    const requested = readRequest(parseBody(requestSchema, body));
    if (runs.size >= MAX_RUNS) throw new ExplainedError(`${MAX_RUNS} drills are running already. Try again shortly.`);
    const { raw } = reply.hijack();
    const leaving = new AbortController();
    if (raw.destroyed) leaving.abort();
    raw.on("close", () => leaving.abort()).writeHead(200, { "content-type": "application/x-ndjson" });
    const send = (line: object): void => void raw.write(`${JSON.stringify(line)}\n`);
    const options = { simulate: false, signal: leaving.signal, tell: (progress: object) => send({ progress }) };
    const run = recordRequested(processClusters, requested, options)
      .then(
        () => send({}),
        (error: unknown) => send({ failure: messageOf(error) }),
      )
      .finally(() => {
        runs.delete(run);
        raw.end();
      });
    runs.add(run);
  });
}
