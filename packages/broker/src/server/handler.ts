import type { Api, Decoded, Encodable, Fields, RequestHeader } from "@tidemark/protocol";
import type { FetchSession } from "../replication/fetch-session.ts";
import type { BrokerServices } from "./broker-services.ts";

/** What a handler sees of the connection that its request came in on. */
export interface RequestConnection {
  readonly peerHost: string | undefined;
  readonly closed: boolean;
  /** Whether another request waits behind this one. */
  readonly hasBacklog: boolean;
  /** The bytes that the broker can still hold for readers that are slow to take their responses. */
  readonly responseBudget: number;
  /** The fetch under way, or a follower's lasting session. */
  fetchSession: FetchSession | undefined;
  close(problem?: string): void;
}

export interface RequestContext {
  readonly header: RequestHeader;
  readonly connection: RequestConnection;
  readonly servedApis: readonly Api[];
}

/** A handler that returns undefined sends no response. */
type Reply<Res> = Encodable<Res> | undefined;

export interface Handler<Req extends Fields = Fields, Res extends Fields = Fields> {
  readonly api: Api<Req, Res>;
  handle(broker: BrokerServices, request: Decoded<Req>, context: RequestContext): Reply<Res> | Promise<Reply<Res>>;
}

export function handler<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  handle: Handler<Req, Res>["handle"],
): Handler<Req, Res> & Handler {
  return { api, handle } as Handler<Req, Res> & Handler;
}

/** This is called for each request as it is answered, to keep the metrics. */
export type RequestObserver = (api: Api, request: unknown, response: unknown, elapsedMs: number) => void;
