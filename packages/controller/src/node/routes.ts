import type { ControlCall } from "@tidemark/protocol";
import type { FastifyInstance, FastifyReply } from "fastify";
import { Packr } from "msgpackr";
import type { Controller } from "../controller.ts";
import { REQUEST_SCHEMAS } from "./request-schemas.ts";

const MSGPACK = "application/msgpack";
const packr = new Packr({ useRecords: false });

/** Brokers ask for MessagePack; a person with curl gets JSON. */
function send(reply: FastifyReply, body: unknown): FastifyReply {
  return reply.request.headers.accept === MSGPACK ? reply.type(MSGPACK).send(packr.pack(body)) : reply.send(body);
}

export function addControlRoutes(app: FastifyInstance, controller: Controller, halt: (error: unknown) => void): void {
  app.addContentTypeParser(MSGPACK, { parseAs: "buffer" }, (_request, body, done) => {
    try {
      done(null, packr.unpack(body as Buffer));
    } catch {
      done(Object.assign(new Error("The body is not MessagePack."), { statusCode: 400 }));
    }
  });
  app.get("/v1/metadata", (_request, reply) => send(reply, controller.image.snapshot()));
  for (const name of Object.keys(REQUEST_SCHEMAS) as ControlCall[]) {
    app.post(`/v1/${name}`, async (request, reply) => {
      const { data, error } = REQUEST_SCHEMAS[name].safeParse(request.body);
      if (error === undefined) return send(reply, await controller.handle(name, data).catch(halt));
      const field = error.issues[0]!.path.join(".") || "the body";
      return reply.code(400).send({ message: `In ${name}, ${field} is missing or wrong.` });
    });
  }
}
