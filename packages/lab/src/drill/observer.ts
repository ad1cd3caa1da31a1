import { Connection, ConnectionError } from "@tidemark/client";
import { decodeRecords, EARLIEST_TIMESTAMP, ErrorCode, Fetch, FindCoordinator } from "@tidemark/protocol";
import { LATEST_TIMESTAMP, ListOffsets, OBSERVER_CLIENT_ID, splitBatches } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields, StoredRecord, TopicPartition } from "@tidemark/protocol";
import type { ClusterWatch } from "./cluster-watch.ts";

const TIMEOUT_MS = 5000;
const FETCH_BYTES = 1 << 20;

/** Asks brokers over Kafka's protocol, on connections that no link fault touches. Undefined means "no answer". */
export class Observer {
  private readonly connections = new Map<number, Promise<Connection>>();

  constructor(private readonly watch: ClusterWatch) {}

  async ask<Req extends Fields, Res extends Fields>(
    broker: number,
    api: Api<Req, Res>,
    request: Encodable<Req>,
  ): Promise<Decoded<Res> | undefined> {
    const { cluster, image } = this.watch;
    const address = image.brokers.get(broker);
    if (address === undefined || cluster.state(broker) !== "up") return undefined;
    const kept = this.connections.get(broker);
    const opening =
      kept ?? Connection.open(cluster.env, address, { clientId: OBSERVER_CLIENT_ID, timeoutMs: TIMEOUT_MS });
    this.connections.set(broker, opening);
    try {
      return await (await opening).request(api, request, TIMEOUT_MS);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      if (this.connections.get(broker) === opening) this.connections.delete(broker);
      // A kept connection may have ended with an earlier run of the broker.
      return kept && error.reason !== "timed-out" ? this.ask(broker, api, request) : undefined;
    }
  }

  async offset(
    broker: number,
    { topic, partition }: TopicPartition,
    which: "earliest" | "latest",
  ): Promise<number | undefined> {
    const timestamp = which === "latest" ? LATEST_TIMESTAMP : EARLIEST_TIMESTAMP;
    const topics = [{ name: topic, partitions: [{ index: partition, timestamp }] }];
    const answer = (await this.ask(broker, ListOffsets, { topics }))?.topics[0]?.partitions[0];
    return answer?.errorCode === ErrorCode.NONE ? answer.offset : undefined;
  }

  async coordinator(group: string): Promise<number | undefined> {
    for (const broker of this.watch.cluster.brokerIds) {
      const answer = await this.ask(broker, FindCoordinator, { key: group });
      if (answer?.errorCode === ErrorCode.NONE) return answer.nodeId;
    }
    return undefined;
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.connections.values())) {
      if (opened.status === "fulfilled") opened.value.close();
    }
  }
}

/** A consumer of one partition that moves only when told to, so that what it has seen never hangs on a race. */
export class PartitionReader {
  private position = 0;
  private lastEpoch = -1;

  constructor(
    private readonly observer: Observer,
    private readonly partition: TopicPartition,
    private readonly onRecord: (record: StoredRecord) => void,
  ) {}

  /** Reads up to the high watermark that `leader` first names. Undefined if it does not answer as the leader. */
  async catchUp(leader: number): Promise<{ logStartOffset: number; highWatermark: number } | undefined> {
    for (let goal: number | undefined; ;) {
      const { topic, partition: index } = this.partition;
      const wanted = { index, fetchOffset: this.position, lastFetchedEpoch: this.lastEpoch, maxBytes: FETCH_BYTES };
      const request = {
        maxWaitMs: 0,
        minBytes: 0,
        maxBytes: FETCH_BYTES,
        topics: [{ name: topic, partitions: [wanted] }],
      };
      const answer = (await this.observer.ask(leader, Fetch, request))?.topics[0]?.partitions[0];
      if (answer?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) {
        const earliest = await this.observer.offset(leader, this.partition, "earliest");
        if (earliest === undefined || (earliest === this.position && this.lastEpoch < 0)) return undefined;
        [this.position, this.lastEpoch] = [earliest, -1];
      } else if (answer?.errorCode !== ErrorCode.NONE) {
        return undefined;
      } else if (answer.divergingEpoch) {
        [this.position, this.lastEpoch] = [Math.min(this.position, answer.divergingEpoch.endOffset), -1];
      } else {
        goal ??= answer.highWatermark;
        const moved = this.take(answer.records);
        if (!moved || this.position >= goal)
          return { logStartOffset: answer.logStartOffset, highWatermark: this.position };
      }
    }
  }

  private take(bytes: Buffer): boolean {
    const before = this.position;
    for (const batch of splitBatches(bytes)) {
      for (const record of decodeRecords(batch)) {
        if (record.offset < this.position) continue;
        this.onRecord(record);
        this.position = record.offset + 1;
        this.lastEpoch = record.leaderEpoch;
      }
    }
    return this.position > before;
  }
}
