import type { FastifyInstance } from "fastify";
import * as z from "zod/mini";
import { ConfigError } from "@tidemark/metadata";
import { isInternalTopic } from "@tidemark/protocol";
import { BadInputError, ExplainedError, messageOf } from "@tidemark/runtime";
import { parseAction } from "../actions.ts";
import { groupOffsets, surveyGroups } from "../observe/groups.ts";
import { Observer } from "../observe/observer.ts";
import { surveyCluster } from "../observe/survey.ts";
import type { StatusReport } from "../status.ts";
import type { ProcessCluster } from "./process-cluster.ts";
import { RUN_HEADER, WRONG_RUN_STATUS } from "./running-cluster.ts";

const actionsSchema = z.object({ actions: z.array(z.object({ name: z.string(), args: z.array(z.unknown()) })) });
const reportSchema = z.object({ topic: z.optional(z.string()) });

export function parseBody<T>(schema: z.ZodMiniType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new BadInputError(`The request has a missing or wrong "${result.error.issues[0]!.path.join(".") || "body"}".`);
}

function statusOf(error: unknown): number {
  if (error instanceof BadInputError || error instanceof ConfigError) return 400;
  return error instanceof ExplainedError ? 409 : ((error as { statusCode?: number }).statusCode ?? 500);
}

async function report(cluster: ProcessCluster, topic: string | undefined): Promise<StatusReport> {
  const observer = new Observer(cluster);
  try {
    const { partitions, silent } = await surveyCluster(observer);
    if (topic !== undefined && observer.controllerAnswers && !observer.image.topics.has(topic)) {
      throw new ExplainedError(`There is no topic ${JSON.stringify(topic)}. "tidemark topics --list" shows them all.`);
    }
    const shown = partitions.filter((one) => (topic === undefined ? !isInternalTopic(one.topic) : one.topic === topic));
    const { groups, unheard } = await surveyGroups(cluster, partitions);
    const offsets = unheard.length === 0 ? groupOffsets(groups, shown) : null;
    return { ...cluster.status(), silent, partitions: shown, groups: offsets };
  } finally {
    await observer.close();
  }
}

/** Adds the HTTP routes through which other commands, such as `status` and `kill`, reach a running `tidemark up`. */
export function addCommandRoutes(app: FastifyInstance, cluster: ProcessCluster, runId: string): void {
  app.addHook("onRequest", async (request, reply) => {
    void reply.header(RUN_HEADER, runId);
    if ((request.headers[RUN_HEADER] ?? runId) === runId) return undefined;
    return reply.code(WRONG_RUN_STATUS).send({ message: "That cluster has stopped." });
  });
  app.setErrorHandler((error, _request, reply) => reply.code(statusOf(error)).send({ message: messageOf(error) }));

  app.get("/api/status", async () => cluster.status());
  app.get("/api/report", ({ query }) => report(cluster, parseBody(reportSchema, query).topic));
  app.post("/api/actions", async ({ body }) => {
    // Every action is checked before the first is done.
    const actions = parseBody(actionsSchema, body).actions.map(({ name, args }) =>
      parseAction(name, args, cluster.brokerIds, cluster.racks),
    );
    const done: string[] = [];
    for (const { name, args } of actions) done.push(await cluster.act(name, args));
    return { done };
  });
}
