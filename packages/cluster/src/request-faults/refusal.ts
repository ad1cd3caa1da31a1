import { ApiVersions, decodeResponse, encodeRequest, encodeResponse, ErrorCode, Produce } from "@tidemark/protocol";
import type { Request } from "@tidemark/protocol";
import { inMemory, type FramePart, type RequestFault } from "@tidemark/runtime";
import { isSameTopic, type ArrivedRequest } from "./read-request.ts";

/**
 * How the gate fails a request. Responses must leave in the order of their requests, so the gate cannot answer by
 * itself. It always gives the broker some request, and replaces the broker's response on its way back.
 */
export interface RequestRefusal {
  readonly forBroker: Buffer;
  /** Turns the broker's response into the client's. It is left out if the sender expects no response. */
  readonly answer?: ((brokers: readonly FramePart[]) => readonly FramePart[]) | undefined;
}

/**
 * Refuses only the first partition of a write, as Kafka may, since it decides each by itself. The broker gets the rest.
 */
function refuseFirstPartition({ header, body }: ArrivedRequest, errorCode: number): RequestRefusal {
  const request = body as Request<typeof Produce>;
  const [{ partitions, ...topic }, ...others] = request.topics as [
    (typeof request.topics)[number],
    ...typeof request.topics,
  ];
  const topics = [{ ...topic, partitions: partitions.slice(1) }, ...others];
  return {
    forBroker: Buffer.concat(encodeRequest(Produce, header, { ...request, topics })),
    answer(brokers) {
      const { response } = decodeResponse(Produce, header.version, Buffer.concat(brokers.map(inMemory)));
      const rest = response.topics.find((one) => isSameTopic(one, topic))?.partitions ?? [];
      const first = { ...topic, partitions: [{ index: partitions[0]!.index, errorCode }, ...rest] };
      return encodeResponse(Produce, header, {
        topics: [first, ...response.topics.filter((one) => !isSameTopic(one, topic))],
      });
    },
  };
}

/** Works out how to fail a request that arrived as `frame`. Returns undefined if its connection must be closed. */
export function refusalOf(fault: RequestFault, request: ArrivedRequest, frame: Buffer): RequestRefusal | undefined {
  const { kind, header, body, topics } = request;
  const errorCode = ErrorCode[fault.error as keyof typeof ErrorCode];
  const response = kind.refuse(body, errorCode);
  const answer = response && (() => encodeResponse(kind.api, header, response));
  if (fault.carriedOut) return { forBroker: frame, answer };
  // A write with acks=0 gets no response. When one fails, Kafka closes the connection, and so does the gate.
  if (answer === undefined) return undefined;
  const hasSeveral = topics.flatMap(({ partitions }) => partitions).length > 1 && topics[0]!.partitions.length > 0;
  if (fault.onePartition && hasSeveral) return refuseFirstPartition(request, errorCode);
  // The broker gets a harmless ApiVersions request, which only keeps the response's place in the order.
  return { forBroker: Buffer.concat(encodeRequest(ApiVersions, { ...header, version: 0 }, {})), answer };
}
