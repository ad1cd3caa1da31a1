import { LOOPBACK_HOST } from "@tidemark/cluster/node";
import { serveHttp, type HttpServer } from "@tidemark/runtime/node";

/** Serves the one page, with a route for nothing else. */
export function serveCourse(page: string, port: number): Promise<HttpServer> {
  return serveHttp({ listen: { host: LOOPBACK_HOST, port } }, (app) =>
    app.get("/", async (_request, reply) => reply.type("text/html; charset=utf-8").send(page)),
  );
}
