import type { FastifyInstance, FastifyReply } from "fastify";
import { Packr } from "msgpackr";
import type { ControlCall } from "@tidemark/metadata";
import { refusal } from "@tidemark/protocol";
import { DeposedError } from "./etcd/term.ts";
import { REQUEST_SCHEMAS } from "./request-schemas.ts";
import type { ControllerHost } from "./controller-host.ts";

const MSGPACK = "application/msgpack";
const STANDING_BY = "This controller is standing by. Ask the active one.";
const packr = new Packr({ useRecords: false });

/** Brokers ask for MessagePack; a person with curl gets JSON. */
function send(reply: FastifyReply, body: unknown): FastifyReply {
  return reply.request.headers.accept === MSGPACK ? reply.type(MSGPACK).send(packr.pack(body)) : reply.send(body);
}

export function addControlRoutes(app: FastifyInstance, host: ControllerHost, halt: (error: unknown) => void): void {
  app.addContentTypeParser(MSGPACK, { parseAs: "buffer" }, (_request, body, done) => {
    try {
      done(null, packr.unpack(body as Buffer));
    } catch {
      done(Object.assign(new Error("The body is not MessagePack."), { statusCode: 400 }));
    }
  });
  app.get("/v1/metadata", (_request, reply) => {
    const controller = host.active();
    return controller ? send(reply, controller.image.snapshot()) : reply.code(503).send({ message: STANDING_BY });
  });
  for (const name of Object.keys(REQUEST_SCHEMAS) as ControlCall[]) {
    app.post(`/v1/${name}`, async (request, reply) => {
      const { data, error } = REQUEST_SCHEMAS[name].safeParse(request.body);
      if (error !== undefined) {
        const field = error.issues[0]!.path.join(".") || "the body";
        return reply.code(400).send({ message: `In ${name}, ${field} is missing or wrong.` });
      }
      try {
        const response = await host.active()?.handle(name, data);
        return send(reply, response ?? { ...refusal("NOT_CONTROLLER", STANDING_BY), metadataVersion: 0 });
      } catch (error) {
        // The change may have been stored, so the answer must not be NOT_CONTROLLER, which promises that nothing was
        // done.
        return error instanceof DeposedError ? reply.code(503).send({ message: error.message }) : halt(error);
      }
    });
  }
}
