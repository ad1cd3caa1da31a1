// The HTTP API that tidemark plays for an app. It takes any method at any path.
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { LOOPBACK_HOST } from "@tidemark/cluster/node";
import { serveHttp } from "@tidemark/runtime/node";
import type { AppHost } from "../apps/app-host.ts";
import { tcpProxy } from "./tcp-proxy.ts";

const MAX_UNPACKED_BYTES = 64 << 20;
const UNPACKERS = new Map([
  ["gzip", unzipSync],
  ["deflate", unzipSync],
  ["br", brotliDecompressSync],
]);

export const httpApi: AppHost["api"] = async (answer, gate, carryOut, onTrouble) => {
  const server = await serveHttp({ listen: { host: LOOPBACK_HOST, port: 0 } }, (app) => {
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));
    app.all<{ Body: Buffer | undefined }>("*", async ({ method, url, headers, body, raw }, reply) => {
      const unpack = UNPACKERS.get(headers["content-encoding"]?.toLowerCase() ?? "");
      const bytes = body && unpack ? unpack(body, { maxOutputLength: MAX_UNPACKED_BYTES }) : body;
      const text = [url, ...raw.rawHeaders, bytes?.toString("latin1")].join("\n");
      const treatment = await gate.treatmentOf(text);
      if (treatment === "passes" || treatment === "unanswered") {
        carryOut({ method, url, text, idempotencyKey: headers["idempotency-key"]?.toString() });
      }
      if (treatment === "passes") return reply.code(answer.status).type("application/json").send(answer.body);
      if (typeof treatment === "number") return reply.code(treatment).send({ message: "A drill refuses this call." });
      raw.socket.destroy();
      return reply.hijack();
    });
  });
  // The app connects through a proxy, which can refuse connections during an outage.
  const own = { host: LOOPBACK_HOST, port: Number(new URL(server.url).port) };
  const front = await tcpProxy(own, { treatmentOf: async () => "passes", outage: () => gate.outage() }, onTrouble);
  return { address: front.address, close: () => front.close().then(() => server.close()) };
};
