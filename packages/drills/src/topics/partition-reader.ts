import type { Probe } from "@tidemark/cluster";
import { BatchAttribute, decodeRecords, ErrorCode, Fetch, readBatchHeader, splitBatches } from "@tidemark/protocol";
import type { Response, StoredRecord, TopicPartition } from "@tidemark/protocol";

const FETCH_BYTES = 1 << 20;
const READ_COMMITTED = 1;

export interface ReadProgress {
  readonly logStartOffset: number;
  readonly highWatermark: number;
  /** The offset after the last record that a consumer is given. */
  readonly end: number;
  /** An open transaction keeps the reader short of the high watermark. */
  readonly hasOpenTransaction: boolean;
}

type FetchedPartition = Response<typeof Fetch>["topics"][number]["partitions"][number];

/**
 * A read_committed consumer of one partition. It reads only when `catchUp` is called, so what it has seen at a step
 * never depends on a race.
 */
export class PartitionReader {
  private position = 0;
  private end = 0;
  private lastEpoch = -1;

  constructor(
    private readonly probe: Probe,
    private readonly partition: TopicPartition,
    private readonly onRecord: (record: StoredRecord) => void,
    /**
     * Called when the reader goes back to `from`. The records from there on will be delivered again, and may differ.
     */
    private readonly onStartOver?: (from: number) => void,
  ) {}

  /** Reads up to the high watermark in the leader's first answer. Returns undefined if `leader` does not lead. */
  async catchUp(leader: number): Promise<ReadProgress | undefined> {
    for (let goal: number | undefined; ;) {
      const { topic, partition: index } = this.partition;
      const wanted = { index, fetchOffset: this.position, lastFetchedEpoch: this.lastEpoch, maxBytes: FETCH_BYTES };
      const topics = [{ name: topic, partitions: [wanted] }];
      const request = { maxWaitMs: 0, minBytes: 0, maxBytes: FETCH_BYTES, isolationLevel: READ_COMMITTED, topics };
      const answer = (await this.probe.ask(leader, Fetch, request))?.topics[0]?.partitions[0];
      // A concurrent call has moved the reader, so this answer is out of date.
      if (this.position !== wanted.fetchOffset) continue;
      if (answer?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE || answer?.divergingEpoch) {
        // The log was truncated or its start has moved. One answer does not always tell where the old and the new log
        // diverge, so start over, which is sure to miss no record.
        const earliest = await this.probe.offset(leader, this.partition, "earliest");
        if (earliest === undefined || (earliest === this.position && this.lastEpoch < 0)) return undefined;
        [this.position, this.end, this.lastEpoch] = [earliest, earliest, -1];
        this.onStartOver?.(earliest);
      } else if (answer?.errorCode === ErrorCode.NONE) {
        goal ??= answer.highWatermark;
        const moved = this.take(answer);
        if (moved && this.position < goal) continue;
        const { logStartOffset, lastStableOffset, highWatermark } = answer;
        return {
          logStartOffset,
          highWatermark: goal,
          end: this.end,
          hasOpenTransaction: lastStableOffset < highWatermark,
        };
      } else {
        return undefined;
      }
    }
  }

  /** Delivers the committed records of a response. Returns whether the position has moved. */
  private take({ records, abortedTransactions }: FetchedPartition): boolean {
    const before = this.position;
    const aborted = new Set(abortedTransactions);
    for (const batch of splitBatches(records)) {
      const header = readBatchHeader(batch);
      const { attributes, producerId, lastOffset } = header;
      const transaction = [...aborted].find((one) => one.producerId === producerId && one.firstOffset <= lastOffset);
      if (attributes & BatchAttribute.control) {
        if (transaction) aborted.delete(transaction);
      } else if (!(transaction && attributes & BatchAttribute.transactional)) {
        for (const record of decodeRecords(batch, header)) if (record.offset >= before) this.onRecord(record);
        this.end = lastOffset + 1;
      }
      [this.position, this.lastEpoch] = [lastOffset + 1, header.leaderEpoch];
    }
    return this.position > before;
  }
}
