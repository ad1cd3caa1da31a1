import { createHash, timingSafeEqual } from "node:crypto";
import type { AddressInfo } from "node:net";
import Fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import { formatAddress, isLoopback } from "../address.ts";
import type { Address } from "../environment.ts";
import { BadInputError } from "../errors.ts";
import { listenError } from "./network.ts";

const MAX_BODY_BYTES = 16 << 20;

export interface HttpOptions {
  readonly listen: Address;
  /** Every request must carry this bearer token. A server that listens off loopback must have one. */
  readonly token?: string;
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

function refusal({ headers, hostname }: FastifyRequest, token: string | undefined): [number, string] | undefined {
  // Any web page can make a browser send requests to loopback. If the page uses the address, the Origin header gives
  // it away. If it uses a DNS name of its own that points here, the Host header does. With a token the Host needs no
  // check, since the page lacks the token.
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`) {
    return [403, "Requests from other web pages are refused."];
  }
  if (token === undefined) return isLoopback(hostname) ? undefined : [403, "Use 127.0.0.1 or localhost as the host."];
  const presented = timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${token}`));
  return presented ? undefined : [401, "The cluster's token is missing or wrong. Send Authorization: Bearer TOKEN."];
}

// Routes check their own input. Given no compilers, fastify would load its own, which is a third of its start-up time.
const noSchemas = () => (): never => {
  throw new Error("Routes take no JSON schemas.");
};

export interface HttpServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Throws for an address that needs a token and has none. */
export function checkExposure({ listen, token }: HttpOptions): void {
  if (token === undefined && !isLoopback(listen.host)) {
    throw new BadInputError(
      `${listen.host} can be reached from other machines, so it needs a token. Set TIDEMARK_TOKEN or --token-file.`,
    );
  }
}

/** Starts a server that checks the origin, host and token of every request. Failures are answered as `{ message }`. */
export async function serveHttp(
  { listen, token }: HttpOptions,
  addRoutes: (app: FastifyInstance) => void,
): Promise<HttpServer> {
  checkExposure({ listen, token });
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  app.addHook("onRequest", (request, reply, done) => {
    const refused = refusal(request, token);
    if (refused) void reply.code(refused[0]).send({ message: refused[1] });
    else done();
  });
  addRoutes(app);
  await app.listen({ ...listen }).catch((error: unknown) => {
    throw listenError(listen, error);
  });
  const { port } = app.server.address() as AddressInfo;
  return { url: `http://${formatAddress({ host: listen.host, port })}`, close: () => app.close() };
}
