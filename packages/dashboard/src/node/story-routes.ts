import type { FastifyInstance, FastifyReply } from "fastify";
import * as z from "zod/mini";
import { parseBody, processClusters } from "@tidemark/cluster/node";
import { withSettings, type Drill } from "@tidemark/drills";
import { allConfigs, checkSettings } from "@tidemark/metadata";
import { BadInputError, ExplainedError, messageOf } from "@tidemark/runtime";
import { MAX_DRILL_BYTES, type DrillRequest } from "../model.ts";
import type { Simulate } from "../story/record-drills.ts";

/** Each run may be a cluster of real processes. */
const MAX_RUNS = 3;

type Work = (signal: AbortSignal, onProgress: (progress: object) => void) => Promise<unknown>;

const drillRequestSchema = z.object({
  name: z.string().check(z.maxLength(255)),
  text: z.optional(z.string().check(z.maxLength(MAX_DRILL_BYTES))),
  simulate: z.boolean(),
  contrast: z.optional(z.int()),
});

/** The page sends a built-in drill's name, or a file's text. It may have no file read, and no command run. */
async function drillFor({ name, text }: DrillRequest): Promise<Drill> {
  const [{ parseDrill }, files] = await Promise.all([import("@tidemark/drills"), import("@tidemark/drills/node")]);
  if (text === undefined) {
    if (files.builtInDrillNames().includes(name)) return files.loadDrill(name);
    throw new BadInputError(`There is no built-in drill ${JSON.stringify(name.slice(0, 60))}.`);
  }
  const drill = parseDrill(text, name);
  if (!("apps" in drill)) return drill;
  throw new BadInputError(
    `${name} has apps, and the page runs no commands. Use "tidemark drill ${name} --report report.html".`,
  );
}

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
      .then(
        () => send({}),
        (error: unknown) => send({ failure: messageOf(error) }),
      )
      .finally(() => {
        runs.delete(run);
        raw.end();
      });
    runs.add(run);
  };

  app.post("/api/live/drill", async ({ body }, reply) => {
    const asked = parseBody(drillRequestSchema, body);
    const [written, { endingOf, recordDrills, ranOn }] = await Promise.all([
      drillFor(asked),
      import("../story/record-drills.ts"),
    ]);
    const changes = asked.contrast === undefined ? {} : written.contrasts?.[asked.contrast]?.set;
    if (!changes) throw new BadInputError(`The drill ${written.name} has no contrast ${asked.contrast}.`);
    const overrides = checkSettings(allConfigs, changes);
    const drill = withSettings(written, overrides);
    const withClusters: Simulate = asked.simulate ? simulate : (work) => work(processClusters);
    stream(reply, async (signal, onProgress) => {
      const options = { overrides, isDemonstration: true, signal, onProgress, ranOn: ranOn(asked.simulate) };
      const [run] = await withClusters((clusters) => recordDrills(clusters, [drill], options));
      const { report, story } = run!;
      onProgress({ ...story, ending: { ...story.ending, search: story.ending!.search && "Trying other settings…" } });
      const [{ findRemedies }, { replayer }] = await Promise.all([
        import("@tidemark/drills"),
        import("@tidemark/simulator"),
      ]);
      const tried = await findRemedies(drill, report, { replay: replayer(1, signal) });
      if (tried !== report) onProgress({ ...story, ending: endingOf(tried) });
    });
  });

  app.post("/api/live/matrix", async (_request, reply) => {
    const { recordMatrix, ranOn } = await import("../story/record-drills.ts");
    stream(reply, (signal, onProgress) =>
      simulate((clusters) => recordMatrix(clusters, { signal, onProgress, ranOn: ranOn(true) })),
    );
  });
}
