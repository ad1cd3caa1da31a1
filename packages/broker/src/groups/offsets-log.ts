import { BatchBuilder, decodeGroupRecord, decodeRecords, encodeGroupRecord, ErrorCode } from "@tidemark/protocol";
import type { GroupRecord, NewRecord, StoredRecord } from "@tidemark/protocol";
import { DamagedLogError } from "../log/segment.ts";
import { ACKS_ALL, type Leader } from "../replication/leader.ts";

/** What a failed write means to a group's member. Any other failure means that the record is too large. */
const COORDINATOR_ERRORS = new Map<number, number>([
  [ErrorCode.NONE, ErrorCode.NONE],
  [ErrorCode.NOT_LEADER_OR_FOLLOWER, ErrorCode.NOT_COORDINATOR],
  [ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.REQUEST_TIMED_OUT, ErrorCode.COORDINATOR_NOT_AVAILABLE],
]);

/** The last record of each key, oldest first, without the keys that were deleted. */
class LiveRecords {
  private readonly byKey = new Map<string, StoredRecord>();

  add(record: StoredRecord): void {
    const key = record.key!.toString("latin1");
    this.byKey.delete(key);
    if (record.value !== null) this.byKey.set(key, record);
  }

  list(): StoredRecord[] {
    return [...this.byKey.values()];
  }
}

/** A partition of __consumer_offsets, as its leader uses it. Commits are ordinary acks=all writes. */
export class OffsetsLog {
  private bytesUntilCleaning = 0;
  private flushed: Promise<void> | undefined;

  constructor(
    readonly leader: Leader,
    private readonly timeoutMs: number,
  ) {}

  /**
   * Reads past the high watermark: a new leader's lags, and what lies beyond it may have been acknowledged.
   * Undefined if the log is damaged.
   */
  load(): GroupRecord[] | undefined {
    return this.clean()?.map(({ key, value }) => decodeGroupRecord(key!, value));
  }

  /** Resolves with an error code once the whole ISR has the records, or the wait has failed. */
  async append(records: readonly GroupRecord[]): Promise<number> {
    const { log, partition } = this.leader;
    const busy = partition.context.env.disk.busy();
    if (busy) await busy;
    if (partition.role !== this.leader) return ErrorCode.NOT_COORDINATOR;

    const timestamp = partition.context.env.clock.now();
    let errorCode = this.write(records.map((record) => ({ timestamp, ...encodeGroupRecord(record) })));
    if (errorCode === ErrorCode.NONE) {
      const committed = this.leader.awaitCommit(log.endOffset - 1, this.timeoutMs);
      // Waiting for an earlier write's flush too keeps the answers in the order of the log.
      this.flushed = log.flusher.flushIfDue() ?? this.flushed;
      if (this.bytesUntilCleaning <= 0) this.clean();
      [errorCode] = await Promise.all([committed, this.flushed]);
    }
    if (errorCode !== ErrorCode.NONE) partition.reportRefusal(errorCode, ACKS_ALL);
    return COORDINATOR_ERRORS.get(errorCode) ?? ErrorCode.INVALID_COMMIT_OFFSET_SIZE;
  }

  /**
   * Keeps the log short without compacting it, and returns the records that still count.
   *
   *   rolled segments              active
   *   a1 b1 a2 a3 | b1 a4 a5 a6 | a7 b1
   *                 ↑ new start      ↑ copied, so that next time the start can pass the older b1
   *
   * The start passes a record only once its successor is committed and in a rolled segment, which is flushed. So
   * neither an election nor a power cut can take the successor after the original has gone.
   */
  private clean(): StoredRecord[] | undefined {
    const { log } = this.leader;
    const safeEnd = Math.min(log.segments.at(-1)!.baseOffset, log.highWatermark);
    const live = new LiveRecords();
    let start: number | undefined;
    this.bytesUntilCleaning = Infinity;
    try {
      for (const { header, bytes } of log.batchesFrom(log.startOffset)) {
        if (header.baseOffset >= safeEnd) start ??= live.list()[0]?.offset ?? safeEnd;
        for (const record of decodeRecords(bytes, header)) live.add(record);
      }
    } catch (error) {
      if (error instanceof DamagedLogError) return undefined;
      throw error;
    }
    const records = live.list();
    log.advanceStart(start ?? log.startOffset);
    this.leader.partition.notify("start-advanced");
    const timestamp = this.leader.partition.context.env.clock.now();
    this.write(records.filter(({ offset }) => offset < safeEnd).map(({ key, value }) => ({ timestamp, key, value })));
    // Writing as much as is live between cleanings keeps their cost in proportion.
    const liveBytes = records.reduce((sum, { key, value }) => sum + key!.length + value!.length, 0);
    this.bytesUntilCleaning = Math.max(log.config["segment.bytes"], liveBytes);
    return records;
  }

  private write(records: readonly NewRecord[]): number {
    const { config } = this.leader.log;
    const maxBytes = Math.min(config["max.message.bytes"], config["segment.bytes"]);
    for (let next = 0; next < records.length;) {
      const batch = new BatchBuilder();
      while (next < records.length && batch.add(records[next]!, maxBytes)) next++;
      const appended = this.leader.append(batch.finish(), ACKS_ALL);
      if (typeof appended === "number") return appended;
      this.bytesUntilCleaning -= batch.size;
    }
    return ErrorCode.NONE;
  }
}
