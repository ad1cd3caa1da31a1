import type { FastifyInstance } from "fastify";
import { z } from "zod/mini";
import { ConfigError } from "@tidemark/protocol";
import { BadInputError, ExplainedError, messageOf, type NodeId } from "@tidemark/runtime";
import { parseAction, runAction, type Action } from "../actions.ts";
import { surveyCluster } from "../survey.ts";
import type { ProcessCluster } from "./process-cluster.ts";
import { RUN_HEADER, WRONG_RUN_STATUS } from "./running-lab.ts";

const actionsSchema = z.object({ actions: z.array(z.object({ name: z.string(), args: z.array(z.unknown()) })) });

export function parseBody<T>(schema: z.ZodMiniType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new BadInputError(`The request has a missing or wrong "${result.error.issues[0]!.path.join(".") || "body"}".`);
}

function statusOf(error: unknown): number {
  if (error instanceof BadInputError || error instanceof ConfigError) return 400;
  return error instanceof ExplainedError ? 409 : ((error as { statusCode?: number }).statusCode ?? 500);
}

/** A broker that halts on a disk that was filled on purpose has done what was asked for. Any other exit is a failure. */
function checkStarted(cluster: ProcessCluster, { name, args }: Action): void {
  const node = args[0] as NodeId;
  if (name === "start" && !cluster.faults().fullDisks.some((broker) => broker === node)) cluster.checkAlive(node);
}

/** What the other commands ask of a running `tidemark up`. */
export function addCommandRoutes(app: FastifyInstance, cluster: ProcessCluster, runId: string): void {
  app.addHook("onRequest", async (request, reply) => {
    void reply.header(RUN_HEADER, runId);
    if ((request.headers[RUN_HEADER] ?? runId) === runId) return undefined;
    return reply.code(WRONG_RUN_STATUS).send({ message: "That cluster has stopped." });
  });
  app.setErrorHandler((error, _request, reply) => reply.code(statusOf(error)).send({ message: messageOf(error) }));

  app.get("/api/status", async () => cluster.status());
  app.get("/api/partitions", async () => {
    const { metadata, partitions } = await surveyCluster(cluster);
    return { controllerAnswers: metadata !== undefined, partitions };
  });
  app.post("/api/actions", async ({ body }) => {
    // All are checked before any is done.
    const actions = parseBody(actionsSchema, body).actions.map(({ name, args }) =>
      parseAction(name, args, cluster.brokerIds),
    );
    const done: string[] = [];
    for (const action of actions) {
      done.push(await runAction(cluster, action.name, action.args));
      checkStarted(cluster, action);
    }
    return { done };
  });
}
