import { LOOPBACK_HOST } from "@tidemark/cluster/node";
import { serveHttp, type HttpServer } from "@tidemark/runtime/node";

/** Serves the course. It needs no other route, since the page runs its own simulator. */
export function serveCourse(page: string, port: number): Promise<HttpServer> {
  return serveHttp({ listen: { host: LOOPBACK_HOST, port } }, (app) =>
    app.get("/", async (_request, reply) => reply.type("text/html; charset=utf-8").send(page)),
  );
}
