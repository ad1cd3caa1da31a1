// Picks out of a message what a learner needs to see. Everything is read from the message itself.
import type { ControlCall, ControlRequest, ControlResponse, MetadataImage, MetadataRecord } from "@tidemark/metadata";
import {
  ACKS_ALL,
  ErrorCode,
  errorName,
  NO_PRODUCER_ID,
  partitionName,
  readBatchHeader,
  replicaOf,
  splitBatches,
} from "@tidemark/protocol";
import type { Fetch, Metadata, Produce, Request, Response, TopicNameOrId } from "@tidemark/protocol";
import type { WireMessage } from "@tidemark/simulator";
import { idList } from "@tidemark/wording";

type Field = readonly [name: string, value: unknown] | false | undefined;

export interface Contents {
  /** A few characters that follow the message's name on the map, such as the 5 of "Fetch 5". */
  readonly gist?: string;
  readonly fields: readonly Field[];
  /**
   * The partitions that the message is about, and what it says of each. Saying the same as last time is no news, and
   * undefined always counts as news.
   */
  readonly partitions?: readonly (readonly [name: string, says: string | undefined])[];
  readonly isRoutine?: boolean;
}

type Topics<Part> = readonly (TopicNameOrId & { readonly partitions: readonly Part[] })[];

/** These requests only keep a session or a connection going. They are hidden unless they cause an event. */
const ROUTINE = ["ApiVersions", "Heartbeat", "ConsumerGroupHeartbeat", "heartbeat", "allocate-producer-ids"];
const DULL_FIELDS = /^(throttleTimeMs|errorMessage|authorizedOperations|include.*|allowAuto.*|id|type)$/;

const errorOf = (code: number | undefined): string | undefined => (code ? errorName(code) : undefined);
const errorField = (code: number | undefined): Field => Boolean(code) && ["error", errorOf(code)];

function eachPartition<Part extends { readonly index: number }>(
  topics: Topics<Part>,
  image: MetadataImage,
): (Part & { name: string })[] {
  return topics.flatMap((topic) =>
    topic.partitions.map((part) => ({ ...part, name: `${image.nameOf(topic) ?? topic.id}-${part.index}` })),
  );
}

function offsetsIn(records: Buffer): string | undefined {
  const headers = splitBatches(records).map((batch) => readBatchHeader(batch));
  const [first, last] = [headers[0]?.baseOffset, headers.at(-1)?.lastOffset];
  return first === last ? first?.toString() : `${first}–${last}`;
}

function produce({ acks, topics }: Request<typeof Produce>, image: MetadataImage): Contents {
  const parts = eachPartition(topics, image);
  const fields = parts.flatMap(({ name, records }): Field[] => {
    const { recordCount, producerId, baseSequence } = readBatchHeader(records);
    const numbering: Field[] = [
      ["producerId", producerId],
      ["baseSequence", baseSequence],
    ];
    return [["partition", name], ["recordCount", recordCount], ...(producerId === NO_PRODUCER_ID ? [] : numbering)];
  });
  return {
    fields: [["acks", acks === ACKS_ALL ? "all" : acks], ...fields],
    partitions: parts.map(({ name }) => [name, undefined]),
  };
}

function produceAnswer({ topics }: Response<typeof Produce>, image: MetadataImage): Contents {
  const parts = eachPartition(topics, image);
  return {
    gist: parts.some(({ errorCode }) => errorCode) ? "✕" : "✓",
    fields: parts.flatMap(({ name, errorCode, baseOffset }): Field[] => [
      ["partition", name],
      errorField(errorCode) || ["baseOffset", baseOffset],
    ]),
    partitions: parts.map(({ name }) => [name, undefined]),
  };
}

function fetch(request: Request<typeof Fetch>, image: MetadataImage): Contents {
  const [parts, { replicaId }] = [eachPartition(request.topics, image), replicaOf(request)];
  const fields = parts.flatMap((part): Field[] => [
    ["partition", part.name],
    ["fetchOffset", part.fetchOffset],
    part.lastFetchedEpoch >= 0 && ["lastFetchedEpoch", part.lastFetchedEpoch],
    part.currentLeaderEpoch >= 0 && ["currentLeaderEpoch", part.currentLeaderEpoch],
  ]);
  return {
    gist: parts.length === 1 ? String(parts[0]!.fetchOffset) : undefined,
    fields: [replicaId >= 0 && ["replicaId", replicaId], ...fields, ["maxWaitMs", request.maxWaitMs]],
    partitions: parts.map((part) => [part.name, `${part.fetchOffset}/${part.currentLeaderEpoch}`]),
  };
}

function fetchAnswer({ topics, errorCode }: Response<typeof Fetch>, image: MetadataImage): Contents {
  const parts = eachPartition(topics, image).map((part) => ({ ...part, offsets: offsetsIn(part.records) }));
  const gistOf = ({ errorCode, divergingEpoch, offsets, highWatermark }: (typeof parts)[number]): string =>
    errorCode ? "✕" : divergingEpoch ? "≠" : offsets === undefined ? `HW ${highWatermark}` : `[${offsets}]`;
  const fields = parts.flatMap(({ name, errorCode, offsets, divergingEpoch: parting, ...part }): Field[] => [
    ["partition", name],
    errorField(errorCode),
    offsets !== undefined && ["records", offsets],
    parting && ["divergingEpoch", `epoch ${parting.epoch}, endOffset ${parting.endOffset}`],
    !errorCode && ["highWatermark", part.highWatermark],
    !errorCode && part.lastStableOffset < part.highWatermark && ["lastStableOffset", part.lastStableOffset],
  ]);
  return {
    gist: parts.length === 1 ? gistOf(parts[0]!) : undefined,
    fields: [errorField(errorCode), ...fields],
    partitions: parts.map((part) => [part.name, part.offsets || part.divergingEpoch ? undefined : gistOf(part)]),
  };
}

function metadataAnswer({ topics }: Response<typeof Metadata>): Contents {
  const fields = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ index, leader, isr }): Field => [`${name}-${index}`, `leader ${leader}, ISR ${idList(isr)}`]),
  );
  return { fields };
}

function recordField(record: MetadataRecord): Field {
  if (record.type === "broker") return [`broker ${record.id}`, `fenced ${record.fenced}, epoch ${record.epoch}`];
  if (record.type === "topic")
    return [
      record.name,
      Object.entries(record.settings)
        .map((pair) => pair.join("="))
        .join(", "),
    ];
  if (record.type !== "partition") return undefined;
  const { leader, leaderEpoch, isr, elr } = record;
  const eligible = elr.length > 0 ? `, ELR ${idList(elr)}` : "";
  return [partitionName(record), `leader ${leader}, leaderEpoch ${leaderEpoch}, ISR ${idList(isr)}${eligible}`];
}

function metadataUpdate({ update }: ControlResponse<"fetch-metadata">): Contents {
  const fields = update?.records.map(recordField).filter(Boolean) ?? [];
  return { fields: [update && ["version", update.version], ...fields], isRoutine: fields.length === 0 };
}

function isrProposals({ proposals }: ControlRequest<"alter-partition">): Contents {
  const fields = proposals.flatMap(({ topic, partition, isr, leaderEpoch }): Field[] => [
    ["partition", partitionName({ topic, partition })],
    ["newIsr", idList(isr.map(({ brokerId }) => brokerId))],
    ["leaderEpoch", leaderEpoch],
  ]);
  return { fields, partitions: proposals.map((proposal) => [partitionName(proposal), undefined]) };
}

function isrDecisions({ errorCode, results = [] }: ControlResponse<"alter-partition">): Contents {
  const fields = results.map(({ errorCode, state }) => errorField(errorCode) || (state && recordField(state)));
  const isRefused = errorCode !== ErrorCode.NONE || results.some((result) => result.errorCode !== ErrorCode.NONE);
  return { gist: isRefused ? "✕" : "✓", fields: [errorField(errorCode), ...fields] };
}

/** Lists the plain values of a message that has no reader of its own, including those inside its lists. */
function plainFields(body: unknown, fields: Field[] = []): Field[] {
  for (const [name, value] of Object.entries((body ?? {}) as Record<string, unknown>)) {
    if (value === null || value === undefined || value === "" || Buffer.isBuffer(value) || DULL_FIELDS.test(name))
      continue;
    if (name === "errorCode") fields.push(errorField(value as number));
    else if (typeof value !== "object") fields.push([name, value]);
    else if (!Array.isArray(value)) plainFields(value, fields);
    else if (value.some((item) => typeof item === "object")) for (const item of value) plainFields(item, fields);
    else if (value.length > 0) fields.push([name, value.join(", ")]);
  }
  return fields;
}

type Reader = (body: never, image: MetadataImage) => Contents;

const READERS: Partial<Record<ControlCall | "Produce" | "Fetch" | "Metadata", [request?: Reader, answer?: Reader]>> = {
  Produce: [produce, produceAnswer],
  Fetch: [fetch, fetchAnswer],
  Metadata: [undefined, metadataAnswer],
  "fetch-metadata": [(body) => ({ fields: plainFields(body), isRoutine: true }), metadataUpdate],
  "alter-partition": [isrProposals, isrDecisions],
};

export function readMessage({ name, request, body }: WireMessage, image: MetadataImage): Contents {
  const reader = READERS[name as keyof typeof READERS]?.[request ? 1 : 0];
  if (reader && body !== undefined) return reader(body as never, image);
  const fields = plainFields(body);
  const hasFailed = fields.some((field) => field && field[0] === "error");
  const isHandshake =
    name === "InitProducerId" && !((request?.body ?? body) as { transactionalId: unknown }).transactionalId;
  const givesPartitions =
    request !== undefined && name === "ConsumerGroupHeartbeat" && (body as { assignment?: unknown })?.assignment;
  return {
    gist: hasFailed ? "✕" : undefined,
    fields,
    isRoutine: (ROUTINE.includes(name) || isHandshake) && !hasFailed && !givesPartitions,
  };
}
