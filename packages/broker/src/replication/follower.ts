import { NO_LEADER, type TruncationCause } from "@tidemark/metadata";
import { hasValidCrc, readBatchHeader, splitBatches } from "@tidemark/protocol";
import { NO_EPOCH, type EpochEndOffset } from "../log/leader-epoch-cache.ts";
import type { Log } from "../log/log.ts";
import type { FetchPosition } from "./leader.ts";
import type { Replica } from "./replica.ts";
import { divergenceOffset } from "./truncation.ts";

/** The leader's answer to a fetch, for one partition. */
interface Fetched {
  readonly records: Buffer;
  readonly highWatermark: number;
  readonly logStartOffset: number;
  readonly divergingEpoch?: EpochEndOffset;
}

/**
 * A replica's role for one leader epoch. It makes its log a copy of the leader's, and cuts off any records of its own
 * that differ.
 */
export class Follower {
  readonly kind = "follower";
  readonly epoch: number;
  readonly leader: number;
  readonly log: Log;

  constructor(readonly partition: Replica) {
    this.log = partition.log;
    this.epoch = partition.state.leaderEpoch;
    this.leader = partition.state.leader;
    this.log.dropCachedTail();
    // This is what Kafka did before 0.11. A follower hears of the high watermark one fetch late, so the cut can remove
    // committed records.
    if (this.policy === "high-watermark" && this.leader !== NO_LEADER) {
      this.truncate(this.log.highWatermark, "high-watermark");
    }
  }

  position(): FetchPosition {
    // Under the two older truncation policies a follower names no epoch. Otherwise the leader would mend the very
    // divergence that those policies are here to show.
    const lastFetchedEpoch = this.policy === "leader-epoch" ? this.log.epochs.latestEpoch : NO_EPOCH;
    return { fetchOffset: this.log.endOffset, lastFetchedEpoch };
  }

  /**
   * Applies the leader's answer to a fetch. Returns false if a batch was damaged on its way, and must be fetched again.
   */
  apply({ records, highWatermark, logStartOffset, divergingEpoch }: Fetched): boolean {
    const { log, partition } = this;
    if (divergingEpoch) {
      this.truncate(divergenceOffset(log, divergingEpoch), "leader-epoch");
      return true;
    }
    const batches = splitBatches(records).map((bytes) => ({ header: readBatchHeader(bytes), bytes }));
    if (!batches.every(({ bytes }) => hasValidCrc(bytes))) return false;
    const first = batches[0]?.header;
    // Our empty log starts at the leader's log start, which lies inside this batch. A batch cannot be split, so start
    // where the batch does.
    if (first && first.baseOffset < log.endOffset && log.files.sizeBytes === 0) log.restartAt(first.baseOffset);
    if (first && first.baseOffset < log.endOffset) {
      // Our log ends in the middle of one of the leader's batches. Only the older truncation policies let that happen.
      this.truncate(first.baseOffset, "leader-leo");
      return true;
    }
    const [{ trace }, known] = [partition.context, log.highWatermark];
    if (first) {
      log.append(batches);
      trace?.({ kind: "records-copied", ...partition.id, from: first.baseOffset, to: log.endOffset });
    }
    log.setHighWatermark(highWatermark);
    if (log.highWatermark !== known) trace?.({ kind: "high-watermark-learnt", ...partition.id, to: log.highWatermark });
    log.advanceStart(logStartOffset);
    return true;
  }

  /** Handles a log that ends outside the leader's, which runs from `leaderStart` to `leaderEnd`. */
  applyOutOfRange(leaderStart: number, leaderEnd: number): void {
    const { log, leader, partition } = this;
    if (leaderEnd < log.endOffset) return this.truncate(leaderEnd, "leader-leo");
    if (leaderStart <= log.endOffset) return;
    partition.context.emit({ kind: "log-restarted", ...partition.id, from: log.endOffset, to: leaderStart, leader });
    log.restartAt(leaderStart);
  }

  private get policy(): TruncationCause {
    return this.log.config["replica.truncation.policy"];
  }

  private truncate(offset: number, cause: TruncationCause): void {
    const { log, leader, epoch: leaderEpoch, partition } = this;
    const before = { ...partition.id, from: log.endOffset, highWatermark: log.highWatermark, leader, leaderEpoch };
    log.truncateTo(offset, (to) => partition.context.emit({ kind: "log-truncated", ...before, to, cause }));
  }
}
