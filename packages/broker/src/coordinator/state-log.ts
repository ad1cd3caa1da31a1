import { ACKS_ALL, BatchBuilder, decodeRecords, ErrorCode, readBatchHeader } from "@tidemark/protocol";
import type { BatchHeader, NewRecord, ProducerSequence, StoredRecord } from "@tidemark/protocol";
import type { Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { ReplicaChange } from "../replication/replica.ts";
import type { WriteQueue } from "../replication/write-queue.ts";

/** State that changes only by replaying records, in the order of the log. */
export interface Replayed {
  replay(record: StoredRecord, batch: BatchHeader): void;
}

/** How a coordinator's records are put into batches. */
export interface WriteShape {
  readonly producer?: ProducerSequence;
  readonly isOneBatch?: boolean;
}

/** For each way in which a write can fail, the error that the coordinator's client gets. */
const COORDINATOR_ERRORS = new Map<number, number>([
  [ErrorCode.NOT_LEADER_OR_FOLLOWER, ErrorCode.NOT_COORDINATOR],
  [ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.REQUEST_TIMED_OUT, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.MESSAGE_TOO_LARGE, ErrorCode.INVALID_COMMIT_OFFSET_SIZE],
  [ErrorCode.RECORD_LIST_TOO_LARGE, ErrorCode.INVALID_COMMIT_OFFSET_SIZE],
]);

const coordinatorError = (errorCode: number): number => COORDINATOR_ERRORS.get(errorCode) ?? errorCode;

/**
 * A coordinator's state, kept in a partition that this broker leads. The state follows the log and not the answers to
 * writes: a write that timed out is still in the log, and the next coordinator will replay it.
 *
 *   |  committed: what clients are shown  |
 *   |  written: what the next write is decided on   |
 *   start                           high watermark  LEO
 */
export class StateLog<State extends Replayed> {
  private readonly uncommitted: { header: BatchHeader; records: StoredRecord[] }[] = [];
  private writtenEnd: number;

  /**
   * Replays the whole log into both states, even past the high watermark. A new leader's high watermark lags, and the
   * records above it may have been acknowledged. Throws a `DamagedLogError` if the log is damaged.
   */
  constructor(
    private readonly leader: Leader,
    private readonly writeQueue: WriteQueue,
    readonly written: State,
    readonly committed: State,
  ) {
    const { log, partition } = leader;
    for (const { header, bytes } of log.batchesFrom(log.startOffset)) {
      for (const record of decodeRecords(bytes, header)) {
        written.replay(record, header);
        committed.replay(record, header);
      }
    }
    this.writtenEnd = log.endOffset;
    partition.watchers.add(this.follow);
  }

  /**
   * Appends the records that `decide` returns, in the name of `producer` if there is one. Resolves with an error code
   * once the ISR has them, or has failed to. With `isOneBatch`, records that do not fit in one are refused.
   */
  async write(
    decide: (written: State) => readonly Omit<NewRecord, "timestamp">[] | Refused,
    timeoutMs: number,
    { producer, isOneBatch = false }: WriteShape = {},
  ): Promise<number> {
    const batches = (): Buffer[] | Refused => {
      const decided = decide(this.written);
      return "errorCode" in decided ? decided : this.toBatches(decided, producer, isOneBatch);
    };
    const result = await this.writeQueue.write(this.leader, batches, { acks: ACKS_ALL, timeoutMs, origin: "broker" });
    if (result?.kind !== "refused") return ErrorCode.NONE;
    return coordinatorError(result.errorCode);
  }

  /** False while a write would be refused before it is appended, and so would change nothing. */
  get canAppend(): boolean {
    return !this.leader.isUnderMinIsr();
  }

  /** Resolves with an error code once the ISR has everything written so far, or the wait has failed. */
  async awaitWritten(timeoutMs: number): Promise<number> {
    const { leader } = this;
    if (!leader.isCurrent) return ErrorCode.NOT_COORDINATOR;
    if (leader.log.highWatermark >= this.writtenEnd) return ErrorCode.NONE;
    return coordinatorError(await leader.awaitCommit(this.writtenEnd - 1, timeoutMs));
  }

  close(): void {
    this.leader.partition.watchers.delete(this.follow);
  }

  private readonly follow = (change: ReplicaChange): void => {
    if (!this.leader.isCurrent) return;
    if (change === "appended") this.replayAppended();
    if (change === "committed") this.replayCommitted();
  };

  private replayAppended(): void {
    const { log } = this.leader;
    for (const bytes of log.read(this.writtenEnd, { below: log.endOffset, maxBytes: Infinity, atLeastOne: true })) {
      const header = readBatchHeader(bytes);
      const records = decodeRecords(bytes, header);
      for (const record of records) this.written.replay(record, header);
      this.uncommitted.push({ header, records });
    }
    this.writtenEnd = log.endOffset;
  }

  private replayCommitted(): void {
    while (this.uncommitted[0] && this.uncommitted[0].header.lastOffset < this.leader.log.highWatermark) {
      const { header, records } = this.uncommitted.shift()!;
      for (const record of records) this.committed.replay(record, header);
    }
  }

  private toBatches(
    records: readonly Omit<NewRecord, "timestamp">[],
    producer: ProducerSequence | undefined,
    isOneBatch: boolean,
  ): Buffer[] {
    const { log, partition } = this.leader;
    const maxBytes = isOneBatch ? Infinity : Math.min(log.config["max.message.bytes"], log.config["segment.bytes"]);
    const timestamp = partition.context.env.clock.now();
    const batches: Buffer[] = [];
    for (let next = 0; next < records.length;) {
      const batch = new BatchBuilder();
      while (next < records.length && batch.add({ ...records[next]!, timestamp }, maxBytes)) next++;
      batches.push(batch.finish(producer));
    }
    return batches;
  }
}
