import type { GateRequest, MetadataImage } from "@tidemark/metadata";
import { ApiVersions, MalformedError, Reader, readRequestBody, readRequestHeader } from "@tidemark/protocol";
import type { Decoded, Fields, Produce, Request, RequestHeader, TopicNameOrId } from "@tidemark/protocol";
import { holdsText, type RequestFault } from "@tidemark/runtime";
import { DRILL_CLIENT_ID, drillProducerClientId, kafkaFrameInspector, ADMIN_CLIENT_ID } from "../client-ids.ts";
import { CLIENT_REQUESTS, type ClientRequest, type NamedTopic } from "./client-requests.ts";
import { batchesIn, type WrittenBatch } from "./written-batches.ts";

/** No fault holds or fails ApiVersions. It is only watched, to learn the name of the client's software. */
const KINDS = [...CLIENT_REQUESTS.values(), { api: ApiVersions, refuse: () => undefined } as unknown as ClientRequest];

export interface ArrivedRequest {
  readonly kind: ClientRequest;
  readonly header: RequestHeader;
  readonly body: Decoded<Fields>;
  /** The request's topics. Each has its name, even if the request gives only its id. */
  readonly topics: readonly NamedTopic[];
}

/** Whether a topic in a response is this topic of the request. Newer responses name a topic only by its id. */
export const isSameTopic = (answered: TopicNameOrId, asked: TopicNameOrId): boolean =>
  answered.name === "" ? answered.id === asked.id : answered.name === asked.name;

/** The batches of a Produce request. */
export const batchesOf = ({ topics }: ArrivedRequest): WrittenBatch[] =>
  batchesIn(topics as Request<typeof Produce>["topics"]);

/**
 * Decodes a client's request. Returns undefined for the requests that no request fault touches: those of followers, of
 * tidemark's observer and admin clients, and those that the broker will refuse anyway.
 */
export function readRequest(frame: Buffer, metadata: MetadataImage | undefined): ArrivedRequest | undefined {
  if (kafkaFrameInspector.sender(frame) !== "clients") return undefined;
  try {
    const reader = new Reader(frame);
    const header = readRequestHeader(reader);
    const kind = KINDS.find(({ api }) => api.key === header.apiKey);
    if (kind === undefined || header.clientId === ADMIN_CLIENT_ID) return undefined;
    if (header.version < kind.api.minVersion || header.version > kind.api.maxVersion) return undefined;
    const body = readRequestBody(kind.api, header.version, reader);
    const topics = (kind.topics?.(body) ?? []).map((topic) => ({
      ...topic,
      name: metadata?.nameOf(topic) ?? topic.name,
    }));
    return { kind, header, body, topics };
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

/** The fields that describe a request in every event of the gate. */
export function factsOf({ kind, header, topics }: ArrivedRequest): GateRequest {
  return { request: kind.api.name, clientId: header.clientId, topics: topics.map(({ name }) => name) };
}

function isFrom(clientId: string | null, from: string | undefined): boolean {
  const isOwn = clientId?.startsWith(DRILL_CLIENT_ID) ?? false;
  return from === undefined ? !isOwn : from === "producer" ? isOwn : clientId === drillProducerClientId(from);
}

/** Whether a fault applies to a request that has arrived at this broker. */
export const touches = (fault: RequestFault, broker: number, request: ArrivedRequest): boolean =>
  fault.effect !== "release" &&
  fault.times !== 0 &&
  fault.request.includes(request.kind.api.name) &&
  (fault.broker ?? broker) === broker &&
  (fault.topic === undefined || request.topics.some(({ name }) => name === fault.topic)) &&
  isFrom(request.header.clientId, fault.from) &&
  holdsText(fault, () =>
    batchesOf(request)
      .map(({ text }) => text)
      .join("\n"),
  );
