import { ApiVersions, decodeResponse, encodeRequest, encodeResponse, ErrorCode, Produce } from "@tidemark/protocol";
import type { Request } from "@tidemark/protocol";
import { inMemory, type FramePart, type RequestFault } from "@tidemark/runtime";
import { isSameTopic, type ArrivedRequest } from "./read-request.ts";

/** Answers go out in order. So the broker always gets some request, and its answer is changed on the way back. */
export interface RequestRefusal {
  readonly forBroker: Buffer;
  /** Left out where the sender expects no answer. */
  readonly answer?: ((brokers: readonly FramePart[]) => readonly FramePart[]) | undefined;
}

/** Kafka decides each partition of a write by itself. The broker gets all but the first. */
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

/** How `fail` is done to a request that came as `frame`. Undefined if it costs the client its connection. */
export function refusalOf(fault: RequestFault, request: ArrivedRequest, frame: Buffer): RequestRefusal | undefined {
  const { kind, header, body, topics } = request;
  const errorCode = ErrorCode[fault.error as keyof typeof ErrorCode];
  const response = kind.refuse(body, errorCode);
  const answer = response && (() => encodeResponse(kind.api, header, response));
  if (fault.carriedOut) return { forBroker: frame, answer };
  // As in Kafka, a write with acks=0 that fails costs its connection.
  if (answer === undefined) return undefined;
  const hasSeveral = topics.flatMap(({ partitions }) => partitions).length > 1 && topics[0]!.partitions.length > 0;
  if (fault.onePartition && hasSeveral) return refuseFirstPartition(request, errorCode);
  return { forBroker: Buffer.concat(encodeRequest(ApiVersions, { ...header, version: 0 }, {})), answer };
}
