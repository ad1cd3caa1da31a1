import type { FastifyInstance, FastifyReply } from "fastify";
import { z } from "zod/mini";
import { checkSettings } from "@tidemark/protocol";
import { BadInputError, ExplainedError, messageOf } from "@tidemark/runtime";
import { drillConfigs } from "../drill/settings.ts";
import type { Simulate } from "../live/film.ts";
import { parseBody } from "./command-routes.ts";
import { processClusters } from "./process-cluster.ts";

/** Each run may be a cluster of real processes. */
const MAX_RUNS = 3;

type Work = (signal: AbortSignal, onProgress: (progress: object) => void) => Promise<unknown>;

/** Drills and the matrix, run for the page. Their code is loaded when it is first needed. */
export function addStoryRoutes(app: FastifyInstance, simulate: Simulate): void {
  const runs = new Set<Promise<unknown>>();
  // Closing the server closes each connection, which stops its run.
  app.addHook("onClose", () => Promise.all(runs));

  /** Answers with a line of JSON for each piece of progress, and stops the work when the page goes away. */
  const stream = (reply: FastifyReply, work: Work): void => {
    if (runs.size >= MAX_RUNS) throw new ExplainedError(`${MAX_RUNS} drills are running already. Try again shortly.`);
    const { raw } = reply.hijack();
    const leaving = new AbortController();
    if (raw.destroyed) leaving.abort();
    raw.on("close", () => leaving.abort()).writeHead(200, { "content-type": "application/x-ndjson" });
    const send = (line: object): void => void raw.write(`${JSON.stringify(line)}\n`);
    const run = work(leaving.signal, (progress) => send({ progress }))
      .catch((error: unknown) => send({ failure: messageOf(error) }))
      .finally(() => {
        runs.delete(run);
        raw.end();
      });
    runs.add(run);
  };

  app.post("/api/live/drill", async ({ body }, reply) => {
    const asked = parseBody(z.object({ name: z.string(), simulate: z.boolean(), contrast: z.optional(z.int()) }), body);
    const [files, { filmDrills, ranOn }] = await Promise.all([import("./drill-files.ts"), import("../live/film.ts")]);
    // A name only: the page may not have a file read.
    if (!files.builtInDrillNames().includes(asked.name)) {
      throw new BadInputError(`There is no built-in drill ${JSON.stringify(asked.name.slice(0, 60))}.`);
    }
    const drill = files.loadDrill(asked.name);
    const changes = asked.contrast === undefined ? {} : drill.contrasts?.[asked.contrast]?.set;
    if (!changes) throw new BadInputError(`The drill ${drill.name} has no contrast ${asked.contrast}.`);
    const overrides = checkSettings(drillConfigs, changes);
    const withClusters: Simulate = asked.simulate ? simulate : (work) => work(processClusters);
    stream(reply, async (signal, onProgress) => {
      const options = { overrides, signal, onProgress, ranOn: ranOn(asked.simulate) };
      const [run] = await withClusters((clusters) => filmDrills(clusters, [drill], options));
      onProgress(run!.story);
    });
  });

  app.post("/api/live/matrix", async (_request, reply) => {
    const { filmMatrix, ranOn } = await import("../live/film.ts");
    stream(reply, (signal, onProgress) =>
      simulate((clusters) => filmMatrix(clusters, { signal, onProgress, ranOn: ranOn(true) })),
    );
  });
}
