import assert from "node:assert/strict";
import { NO_BROKER_EPOCH } from "@tidemark/metadata";
import { ACKS_ALL, ErrorCode, IsolationLevel, readBatchHeader, stampBatch } from "@tidemark/protocol";
import { NO_EPOCH, type EpochEndOffset } from "../log/leader-epoch-cache.ts";
import type { Log } from "../log/log.ts";
import { refused, type Refused } from "../refused.ts";
import { Isr } from "./isr.ts";
import type { Replica } from "./replica.ts";
import { validateBatch, type AppendOrigin } from "./validate-batch.ts";

/** Where a batch lies in the log. A retry gets the place of its first copy. */
export interface Appended {
  readonly kind: "appended";
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly maxTimestamp: number;
}

export interface FetchPosition {
  readonly fetchOffset: number;
  readonly lastFetchedEpoch: number;
}

/**
 * Whether a reader's log is a prefix of the leader's. If not, `at` is where the reader's last epoch ends on the leader.
 */
export type Position =
  { readonly kind: "in-range" } | { readonly kind: "diverged"; readonly at: EpochEndOffset } | Refused;

const IN_RANGE: Position = { kind: "in-range" };

/** A replica's role for one leader epoch: it takes writes, and decides which records are committed. */
export class Leader {
  readonly kind = "leader";
  readonly epoch: number;
  readonly epochStartOffset: number;
  readonly isr: Isr;
  readonly log: Log;
  private resigned = false;

  constructor(readonly partition: Replica) {
    this.log = partition.log;
    this.epoch = partition.state.leaderEpoch;
    this.epochStartOffset = this.log.endOffset;
    this.log.beginEpoch(this.epoch);
    this.isr = new Isr(partition, this.epochStartOffset, () => this.maybeAdvanceHighWatermark());
  }

  /** False once the leader epoch is over. Code that has waited must check this before it acts. */
  get isCurrent(): boolean {
    return !this.resigned;
  }

  resign(): void {
    this.resigned = true;
    this.isr.close();
  }

  append(sent: Buffer, acks: number, origin?: AppendOrigin): Appended | Refused {
    const { log, partition } = this;
    assert(this.isCurrent, "only the current leader appends");
    // min.insync.replicas guards acks=all alone; other writes go on however small the ISR is.
    if (acks === ACKS_ALL && this.isUnderMinIsr()) return refused(ErrorCode.NOT_ENOUGH_REPLICAS);
    const batch = validateBatch(sent, log.config, partition.context.env.clock.now(), origin);
    if ("errorCode" in batch) return batch;

    stampBatch(batch, log.endOffset, this.epoch);
    const header = readBatchHeader(batch);
    const duplicate = log.producers.findDuplicate(header);
    if (duplicate) {
      const { producerId, baseSequence } = header;
      const { baseOffset } = duplicate;
      partition.context.emit({ kind: "duplicate-dropped", ...partition.id, producerId, baseSequence, baseOffset });
      return appendedAt(duplicate);
    }
    const outOfSequence = log.producers.checkSequence(header);
    if (outOfSequence !== ErrorCode.NONE) return refused(outOfSequence);

    log.appendAsLeader({ header, bytes: batch });
    const [from, to] = [header.baseOffset, log.endOffset];
    partition.context.trace?.({ kind: "records-appended", ...partition.id, from, to, leaderEpoch: this.epoch });
    partition.notify("appended");
    this.maybeAdvanceHighWatermark();
    return appendedAt(header);
  }

  /**
   * Gives the error code for an acks=all write, once it is committed or has failed. The write waits for the whole ISR,
   * however large, and not merely for min.insync.replicas of its members.
   */
  awaitCommit(lastOffset: number, timeoutMs: number): Promise<number> | number {
    const { context, id, pendingAcks } = this.partition;
    if (lastOffset < this.log.highWatermark) return this.commitOutcome();
    context.trace?.({ kind: "answer-deferred", ...id, lastOffset, isr: this.isr.maximal });
    return pendingAcks.wait(lastOffset, timeoutMs);
  }

  /** How far a reader may read. Consumers see only what is committed, since the rest may yet be truncated away. */
  readableEnd(reader: "follower" | "consumer", isolationLevel: number = IsolationLevel.read_uncommitted): number {
    if (reader === "consumer" && isolationLevel === IsolationLevel.read_committed) return this.log.lastStableOffset;
    return reader === "follower" ? this.log.endOffset : this.log.highWatermark;
  }

  /** Compares where a reader is, and in which epoch it got there, with this log. */
  checkPosition({ fetchOffset, lastFetchedEpoch }: FetchPosition): Position {
    const { log } = this;
    if (fetchOffset < log.startOffset) return refused(ErrorCode.OFFSET_OUT_OF_RANGE);
    if (lastFetchedEpoch !== NO_EPOCH) {
      const ours = log.epochs.endOffsetFor(lastFetchedEpoch, log.endOffset);
      if (ours === undefined) return refused(ErrorCode.OFFSET_OUT_OF_RANGE);
      if (ours.epoch < lastFetchedEpoch || ours.endOffset < fetchOffset) return { kind: "diverged", at: ours };
    }
    return fetchOffset > log.endOffset ? refused(ErrorCode.OFFSET_OUT_OF_RANGE) : IN_RANGE;
  }

  /** A follower's fetch is its acknowledgement: it holds every record before the one that it asks for. */
  followerFetched(id: number, brokerEpoch: number, fetch: FetchPosition): Position {
    const { env, metadata, trace } = this.partition.context;
    const follower = this.isr.followers.get(id);
    // The follower may have heard of a reassignment that makes it a replica before we have.
    if (follower === undefined) return refused(ErrorCode.UNKNOWN_LEADER_EPOCH);
    const fromDeadProcess = brokerEpoch !== NO_BROKER_EPOCH && brokerEpoch < (metadata.brokers.get(id)?.epoch ?? 0);
    if (fromDeadProcess) return refused(ErrorCode.NOT_LEADER_OR_FOLLOWER);

    // A diverged log may be long, but it holds other records than ours, so its fetch offset acknowledges nothing.
    const position = this.checkPosition(fetch);
    const offset = fetch.fetchOffset;
    if (position.kind === "diverged") {
      trace?.({ kind: "follower-diverged", ...this.partition.id, follower: id, offset, ...position.at });
    }
    if (position.kind !== "in-range") return position;

    if (offset !== follower.leo) {
      const logStartOffset = this.log.startOffset;
      trace?.({ kind: "follower-fetched", ...this.partition.id, follower: id, offset, logStartOffset });
    }
    // This may be a late fetch from a connection that the follower has given up. Its current one must then correct us.
    if (offset < follower.leo) this.partition.notify("follower-moved");
    follower.recordFetch(offset, brokerEpoch, this.log.endOffset, env.clock.monotonic());
    this.isr.maybeExpand(follower);
    this.maybeAdvanceHighWatermark();
    return position;
  }

  maybeAdvanceHighWatermark(): void {
    const { log, partition } = this;
    // An eligible leader replica is outside the ISR and can still be elected, so commit nothing that it would lack.
    if (partition.context.metadata.elrEnabled && this.isUnderMinIsr()) return;
    const committed = this.isr.lowestLeo();
    if (committed <= log.highWatermark) return;
    assert(committed <= log.endOffset, "the high watermark stays inside the log");
    partition.context.trace?.({
      kind: "high-watermark-moved",
      ...partition.id,
      from: log.highWatermark,
      to: committed,
    });
    log.setHighWatermark(committed);
    partition.pendingAcks.finishBelow(committed, this.commitOutcome());
    partition.notify("committed");
  }

  isUnderMinIsr(): boolean {
    return this.partition.state.isr.length < this.partition.minIsr;
  }

  /**
   * The ISR may have shrunk while a write waited. The write is then committed, but on fewer replicas than
   * min.insync.replicas asks for, and its producer is told so.
   */
  private commitOutcome(): number {
    const enough = this.isr.maximal.length >= this.partition.minIsr;
    return enough ? ErrorCode.NONE : ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND;
  }
}

function appendedAt({ baseOffset, lastOffset, maxTimestamp }: Omit<Appended, "kind">): Appended {
  return { kind: "appended", baseOffset, lastOffset, maxTimestamp };
}
