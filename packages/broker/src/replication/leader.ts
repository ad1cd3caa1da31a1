import assert from "node:assert/strict";
import { NO_BROKER_EPOCH, ErrorCode, readBatchHeader, stampBatch } from "@tidemark/protocol";
import { NO_EPOCH, type EpochEndOffset } from "../log/leader-epoch-cache.ts";
import type { Log } from "../log/log.ts";
import { Isr } from "./isr.ts";
import type { Partition } from "./partition.ts";
import { validateBatch } from "./validate-batch.ts";

export const ACKS_ALL = -1;

export interface Appended {
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly maxTimestamp: number;
}

export interface FetchPosition {
  readonly fetchOffset: number;
  readonly lastFetchedEpoch: number;
}

/** A replica's role for one leader epoch: it takes writes, and decides which records are committed. */
export class Leader {
  readonly kind = "leader";
  readonly epoch: number;
  readonly epochStartOffset: number;
  readonly isr: Isr;
  readonly log: Log;

  constructor(readonly partition: Partition) {
    this.log = partition.log;
    this.epoch = partition.state.leaderEpoch;
    this.epochStartOffset = this.log.endOffset;
    this.log.epochs.assign(this.epoch, this.epochStartOffset);
    this.isr = new Isr(partition, this.epochStartOffset, () => this.maybeAdvanceHighWatermark());
  }

  /** Appends one batch, or returns the error code that refuses it. */
  append(batch: Buffer, acks: number): Appended | number {
    const { log, partition } = this;
    // min.insync.replicas guards acks=all alone; other writes go on however small the ISR is.
    if (acks === ACKS_ALL && this.isUnderMinIsr()) return ErrorCode.NOT_ENOUGH_REPLICAS;
    const invalid = validateBatch(batch, log.config, partition.context.env.clock.now());
    if (invalid !== ErrorCode.NONE) return invalid;

    stampBatch(batch, log.endOffset, this.epoch);
    const header = readBatchHeader(batch);
    const duplicate = log.producers.findDuplicate(header);
    if (duplicate) {
      const { producerId, baseSequence } = header;
      const { baseOffset } = duplicate;
      partition.context.emit({ kind: "duplicate-dropped", ...partition.id, producerId, baseSequence, baseOffset });
      return duplicate;
    }
    const outOfSequence = log.producers.checkSequence(header);
    if (outOfSequence !== ErrorCode.NONE) return outOfSequence;

    const appended = { header, bytes: batch };
    log.append([appended]);
    log.tail.add(appended);
    partition.notify("appended");
    this.maybeAdvanceHighWatermark();
    return header;
  }

  /** What acks=all waits for: the whole ISR, however large, and not merely min.insync.replicas of it. */
  awaitCommit(lastOffset: number, timeoutMs: number): Promise<number> | number {
    if (lastOffset < this.log.highWatermark) return this.commitOutcome();
    return this.partition.pendingAcks.wait(lastOffset, timeoutMs);
  }

  /** Whether a reader's log is a prefix of this one. If not: an error code, or where its last epoch ends here. */
  checkPosition({ fetchOffset, lastFetchedEpoch }: FetchPosition): EpochEndOffset | number {
    const { log } = this;
    if (fetchOffset < log.startOffset) return ErrorCode.OFFSET_OUT_OF_RANGE;
    if (lastFetchedEpoch !== NO_EPOCH) {
      const ours = log.epochs.endOffsetFor(lastFetchedEpoch, log.endOffset);
      if (ours === undefined) return ErrorCode.OFFSET_OUT_OF_RANGE;
      if (ours.epoch < lastFetchedEpoch || ours.endOffset < fetchOffset) return ours;
    }
    return fetchOffset > log.endOffset ? ErrorCode.OFFSET_OUT_OF_RANGE : ErrorCode.NONE;
  }

  /** A follower's fetch is its acknowledgement. Answers as `checkPosition` does. */
  followerFetched(id: number, brokerEpoch: number, position: FetchPosition): EpochEndOffset | number {
    const { env, metadata } = this.partition.context;
    const follower = this.isr.followers.get(id);
    // A reassignment may have reached the follower before it reached us.
    if (follower === undefined) return ErrorCode.UNKNOWN_LEADER_EPOCH;
    const fromDeadProcess = brokerEpoch !== NO_BROKER_EPOCH && brokerEpoch < (metadata.brokers.get(id)?.epoch ?? 0);
    if (fromDeadProcess) return ErrorCode.NOT_LEADER_OR_FOLLOWER;

    // A log that has diverged may be long, yet it holds other records than ours. Its length acknowledges nothing.
    const verdict = this.checkPosition(position);
    if (verdict !== ErrorCode.NONE) return verdict;

    follower.recordFetch(position.fetchOffset, brokerEpoch, this.log.endOffset, env.clock.monotonic());
    this.isr.maybeExpand(follower);
    this.maybeAdvanceHighWatermark();
    return ErrorCode.NONE;
  }

  maybeAdvanceHighWatermark(): void {
    const { log, partition } = this;
    // This freeze is what makes eligible leader replicas safe: nothing is committed that they could be missing.
    if (partition.context.metadata.elrEnabled && this.isUnderMinIsr()) return;
    const committed = this.isr.lowestLeo();
    if (committed <= log.highWatermark) return;
    assert(committed <= log.endOffset, "the high watermark stays inside the log");
    log.setHighWatermark(committed);
    partition.pendingAcks.finishBelow(committed, this.commitOutcome());
    partition.notify("committed");
  }

  private isUnderMinIsr(): boolean {
    return this.partition.state.isr.length < this.partition.minIsr;
  }

  /** The ISR may have shrunk while a write waited. It is then committed, on fewer replicas than were asked for. */
  private commitOutcome(): number {
    const enough = this.isr.maximal.length >= this.partition.minIsr;
    return enough ? ErrorCode.NONE : ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND;
  }
}
