// The HTTP API that tidemark plays for an app. It takes any method at any path.
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { LAB_HOST } from "@tidemark/cluster/node";
import { serveHttp } from "@tidemark/runtime/node";
import type { AppHost } from "../apps/app-host.ts";

const MAX_UNPACKED_BYTES = 64 << 20;
const UNPACKERS = new Map([
  ["gzip", unzipSync],
  ["deflate", unzipSync],
  ["br", brotliDecompressSync],
]);

export const httpApi: AppHost["api"] = async (answer, gate, carryOut) => {
  const server = await serveHttp({ listen: { host: LAB_HOST, port: 0 } }, (app) => {
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));
    app.all<{ Body: Buffer | undefined }>("*", async ({ method, url, headers, body, raw }, reply) => {
      const unpack = UNPACKERS.get(headers["content-encoding"]?.toLowerCase() ?? "");
      const bytes = body && unpack ? unpack(body, { maxOutputLength: MAX_UNPACKED_BYTES }) : body;
      const text = [url, ...raw.rawHeaders, bytes?.toString("latin1")].join("\n");
      const fate = await gate.fateOf(text);
      if (fate === "passes" || fate === "unanswered") {
        carryOut({ method, url, text, idempotencyKey: headers["idempotency-key"]?.toString() });
      }
      if (fate === "passes") return reply.code(answer.status).type("application/json").send(answer.body);
      if (fate === "refused") return reply.code(503).send({ message: "A drill refuses this call." });
      raw.socket.destroy();
      return reply.hijack();
    });
  });
  return { address: { host: LAB_HOST, port: Number(new URL(server.url).port) }, close: () => server.close() };
};
