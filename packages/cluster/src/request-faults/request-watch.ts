import type { Emit, EventBody } from "@tidemark/metadata";
import { ApiVersions, decodeResponse, ErrorCode, errorName, isTransactional } from "@tidemark/protocol";
import { Fetch, Produce, type Request } from "@tidemark/protocol";
import { inMemory, type FramePart, type RequestFault } from "@tidemark/runtime";
import { batchesOf, factsOf, isSameTopic, type ArrivedRequest } from "./read-request.ts";

type Write = Omit<Extract<EventBody, { kind: "write-answered" }>, "error">;

/** The batches of a request that hold a match of `pattern`. */
function writesIn(request: ArrivedRequest, pattern: RegExp): Write[] {
  const { acks } = request.body as Request<typeof Produce>;
  return batchesOf(request).flatMap(({ topic, partition, header, text }) => {
    const [tokens, { producerId, baseSequence }] = [[...new Set(text.match(pattern))], header];
    const write = { topic, partition, tokens, acks, producerId, baseSequence };
    return tokens.length > 0 ? [{ kind: "write-answered", ...write, isTransactional: isTransactional(header) }] : [];
  });
}

/** Reports the watched requests of one connection. A write is reported with the answer that its client got. */
export class RequestWatch {
  /** The watched writes that have no response yet, by correlation id. */
  private readonly unanswered = new Map<
    number,
    { version: number; topics: ArrivedRequest["topics"]; writes: Write[] }
  >();

  constructor(
    private readonly emit: Emit,
    private readonly connection: number,
  ) {}

  get awaitsAnswers(): boolean {
    return this.unanswered.size > 0;
  }

  see(request: ArrivedRequest, { pattern }: RequestFault): void {
    const { kind, header, body, topics } = request;
    if (kind.api.key === Produce.key && pattern !== undefined) {
      const writes = writesIn(request, new RegExp(pattern, "g"));
      if (body.acks === 0) for (const write of writes) this.emit({ ...write, error: null });
      else if (writes.length > 0)
        this.unanswered.set(header.correlationId, { version: header.version, topics, writes });
      return;
    }
    const partitions = topics.flatMap(({ name, partitions }) => partitions.map(({ index }) => `${name}-${index}`));
    const software = kind.api.key === ApiVersions.key && { software: String(body.clientSoftwareName).slice(0, 200) };
    const { topics: fetched = [] } = kind.api.key === Fetch.key ? (body as Request<typeof Fetch>) : {};
    const offsets = fetched.flatMap((topic) => topic.partitions.map(({ fetchOffset }) => fetchOffset));
    const { connection } = this;
    this.emit({ kind: "request-seen", ...factsOf(request), partitions, offsets, connection, ...software });
  }

  seeAnswer(correlationId: number, parts: readonly FramePart[]): void {
    const asked = this.unanswered.get(correlationId);
    if (asked === undefined) return;
    this.unanswered.delete(correlationId);
    const { topics } = decodeResponse(Produce, asked.version, Buffer.concat(parts.map(inMemory))).response;
    for (const write of asked.writes) {
      const topic = asked.topics.find(({ name }) => name === write.topic)!;
      const { partitions = [] } = topics.find((answered) => isSameTopic(answered, topic)) ?? {};
      const code = partitions.find(({ index }) => index === write.partition)?.errorCode;
      if (code !== undefined) this.emit({ ...write, error: code === ErrorCode.NONE ? null : errorName(code) });
    }
  }
}
