import type { Api, Decoded, Encodable, Fields, RequestHeader } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import type { ClientConnection } from "./client-connection.ts";

export interface RequestContext {
  readonly header: RequestHeader;
  readonly connection: ClientConnection;
}

/** Undefined sends no response. */
type Reply<Res> = Encodable<Res> | undefined;

export interface Handler<Req extends Fields = Fields, Res extends Fields = Fields> {
  readonly api: Api<Req, Res>;
  handle(broker: Broker, request: Decoded<Req>, context: RequestContext): Reply<Res> | Promise<Reply<Res>>;
}

export function handler<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  handle: Handler<Req, Res>["handle"],
): Handler {
  return { api, handle } as unknown as Handler;
}

/** Hears of each request as it is answered, for metrics. */
export type RequestObserver = (api: Api, request: unknown, response: unknown, elapsedMs: number) => void;
