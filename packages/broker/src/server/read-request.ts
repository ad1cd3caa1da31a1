import { ApiVersions, MalformedError, Reader, readRequestBody, readRequestHeader } from "@tidemark/protocol";
import type { RequestHeader } from "@tidemark/protocol";
import type { FramePart } from "@tidemark/runtime";
import type { Handler } from "./handler.ts";

export interface ServedRequest {
  readonly kind: "served";
  readonly header: RequestHeader;
  readonly handler: Handler;
  /** The version in which the body was read and the response is written. */
  readonly version: number;
  readonly body: Parameters<Handler["handle"]>[1];
  /** The connection sets this once the request is done. It is empty if the request gets no response. */
  response: FramePart[] | undefined;
}

/** Kafka's protocol has no answer to a request that cannot be read, so its connection is closed. */
interface UnreadableRequest {
  readonly kind: "unreadable";
  readonly header: RequestHeader | undefined;
  readonly problem: string;
}

/** Decodes a request, and finds its handler by its API key. */
export function readRequest(frame: Buffer, handlers: ReadonlyMap<number, Handler>): ServedRequest | UnreadableRequest {
  let header: RequestHeader | undefined;
  try {
    const reader = new Reader(frame);
    header = readRequestHeader(reader);
    const handler = handlers.get(header.apiKey);
    if (handler === undefined)
      return unreadable(header, `tidemark does not serve requests with API key ${header.apiKey}`);
    const { api } = handler;
    const isKnown = header.version >= api.minVersion && header.version <= api.maxVersion;
    // A client opens with its newest ApiVersions. If that is too new, it is told in version 0 which versions to use.
    if (!isKnown && api.key !== ApiVersions.key) {
      return unreadable(
        header,
        `tidemark serves ${api.name} v${api.minVersion} to v${api.maxVersion}, not v${header.version}`,
      );
    }
    const version = isKnown ? header.version : 0;
    return {
      kind: "served",
      header,
      handler,
      version,
      body: readRequestBody(api, version, reader),
      response: undefined,
    };
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return unreadable(header, `a request is malformed: ${error.message}`);
  }
}

function unreadable(header: RequestHeader | undefined, problem: string): UnreadableRequest {
  return { kind: "unreadable", header, problem };
}
