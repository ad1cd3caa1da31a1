import type { FramePart } from "@tidemark/runtime";
import { Reader } from "./reader.ts";
import { nullableString, readTags, struct } from "./schema.ts";
import type { Decoded, Encodable, Field, Fields, Layout } from "./schema.ts";
import { Writer } from "./writer.ts";

/** One of Kafka's request types, with the versions that tidemark speaks. */
export interface Api<Req extends Fields = Fields, Res extends Fields = Fields> {
  readonly key: number;
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** The versions that tidemark's own clients send. Older versions lack fields, and newer ones need more. */
  readonly sends: readonly [min: number, max: number];
  readonly flexibleFrom: number;
  readonly request: Field<Decoded<Req>, Encodable<Req>>;
  readonly response: Field<Decoded<Res>, Encodable<Res>>;
}

type Codecs = { request: { read: unknown; write: unknown }; response: { read: unknown; write: unknown } };
type Read<F> = F extends { read: (...args: never[]) => infer Out } ? Out : never;
type Written<F> = F extends { write: (writer: Writer, value: infer In, layout: Layout) => void } ? In : never;
/** A request as the broker reads it, and a response as the client reads it. */
export type Request<A extends Codecs> = Read<A["request"]>;
export type Response<A extends Codecs> = Read<A["response"]>;
/** A request and a response as they are written. Fields with a fallback may be left out. */
export type RequestInit<A extends Codecs> = Written<A["request"]>;
export type ResponseInit<A extends Codecs> = Written<A["response"]>;

export function defineApi<Req extends Fields, Res extends Fields>(definition: {
  key: number;
  name: string;
  versions: [min: number, max: number];
  sends?: [min: number, max: number];
  flexibleFrom?: number;
  request: Req;
  response: Res;
}): Api<Req, Res> {
  const { key, name, versions, sends = versions, flexibleFrom = Infinity } = definition;
  const [minVersion, maxVersion] = versions;
  const [request, response] = [struct(definition.request), struct(definition.response)];
  return { key, name, minVersion, maxVersion, sends, flexibleFrom, request, response };
}

export interface RequestHeader {
  readonly apiKey: number;
  readonly version: number;
  readonly correlationId: number;
  readonly clientId: string | null;
}

// The client id keeps its old encoding even in flexible versions.
const CLASSIC: Layout = { version: 0, flexible: false };
const API_VERSIONS_KEY = 18;

const layoutOf = (api: { flexibleFrom: number }, version: number): Layout => ({
  version,
  flexible: version >= api.flexibleFrom,
});

// A client reads the answer to ApiVersions before it knows what the broker speaks, so that header never changes.
const hasResponseTags = (api: { key: number }, layout: Layout): boolean =>
  layout.flexible && api.key !== API_VERSIONS_KEY;

export function encodeRequest<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  header: Omit<RequestHeader, "apiKey">,
  request: Encodable<Req>,
): Buffer[] {
  const layout = layoutOf(api, header.version);
  const writer = new Writer();
  writer.int16(api.key);
  writer.int16(header.version);
  writer.int32(header.correlationId);
  nullableString.write(writer, header.clientId, CLASSIC);
  if (layout.flexible) writer.uvarint(0);
  api.request.write(writer, request, layout);
  return writer.finish();
}

export function readRequestHeader(reader: Reader): RequestHeader {
  return {
    apiKey: reader.int16(),
    version: reader.int16(),
    correlationId: reader.int32(),
    clientId: nullableString.read(reader, CLASSIC),
  };
}

/** A request begins with its API key, and that of Produce is 0. */
export const isProduceRequest = (frame: Buffer): boolean => frame[0] === 0 && frame[1] === 0;

/** Bytes left over are ignored, as Kafka does: librdkafka sends trailing bytes. */
export function readRequestBody<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  version: number,
  reader: Reader,
): Decoded<Req> {
  const layout = layoutOf(api, version);
  if (layout.flexible) readTags(reader);
  return api.request.read(reader, layout);
}

export function encodeResponse<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  header: Pick<RequestHeader, "version" | "correlationId">,
  response: Encodable<Res>,
): FramePart[] {
  const layout = layoutOf(api, header.version);
  const writer = new Writer();
  writer.int32(header.correlationId);
  if (hasResponseTags(api, layout)) writer.uvarint(0);
  api.response.write(writer, response, layout);
  return writer.finishFrame();
}

export function decodeResponse<Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  version: number,
  frame: Buffer,
): { correlationId: number; response: Decoded<Res> } {
  const layout = layoutOf(api, version);
  // The limit on elements protects a broker from requests. A response has none, since a cluster's metadata may be huge.
  const reader = new Reader(frame, 0, Infinity);
  const correlationId = reader.int32();
  if (hasResponseTags(api, layout)) readTags(reader);
  return { correlationId, response: api.response.read(reader, layout) };
}
