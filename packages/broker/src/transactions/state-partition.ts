import { decodeTransactionRecord, encodeTransactionRecord, ErrorCode } from "@tidemark/protocol";
import type { StoredRecord, TransactionMetadata } from "@tidemark/protocol";
import type { BrokerConfig, Emit } from "@tidemark/metadata";
import { background, sleep } from "@tidemark/runtime";
import { StateLog, type Replayed } from "../coordinator/state-log.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { WriteQueue } from "../replication/write-queue.ts";
import { RETRY_MS, sendMarkers, type MarkerContext } from "./send-markers.ts";
import { complete, fence, isPrepared, isUnderWay, type Transition } from "./transitions.ts";

const WRITE_TIMEOUT_MS = 5000;

export interface StateContext extends MarkerContext {
  readonly config: BrokerConfig;
  readonly emit: Emit;
  readonly writeQueue: WriteQueue;
}

/** The transactions of one partition of __transaction_state, as replaying its records gives them. */
class StoredTransactions implements Replayed {
  readonly byId = new Map<string, TransactionMetadata>();
  /** The offset of each transactional id's last record. */
  readonly offsets = new Map<string, number>();
  onReplay: ((transactionalId: string, transaction: TransactionMetadata) => void) | undefined;

  replay({ key, value, offset }: StoredRecord): void {
    const { transactionalId, transaction } = decodeTransactionRecord(key!, value);
    if (transaction === null) {
      this.byId.delete(transactionalId);
      this.offsets.delete(transactionalId);
      return;
    }
    this.byId.set(transactionalId, transaction);
    this.offsets.set(transactionalId, offset);
    this.onReplay?.(transactionalId, transaction);
  }
}

/** The transactional ids of one partition of __transaction_state, for as long as this broker leads it in one epoch. */
export class StatePartition {
  readonly kind = "loaded";
  /**
   * False until the ISR holds all that this leader found in its log. If a marker were sent for a PrepareCommit that
   * only this broker has, the next coordinator could still abort the transaction.
   */
  isReady = false;
  private readonly log: StateLog<StoredTransactions>;
  /** The ids whose next record is decided, and may still wait for the disk. */
  private readonly writing = new Set<string>();
  private closed = false;

  constructor(
    private readonly context: StateContext,
    private readonly leader: Leader,
  ) {
    this.log = new StateLog(leader, context.writeQueue, new StoredTransactions(), new StoredTransactions());
    this.log.committed.onReplay = (id, transaction) => this.actOn("transaction-changed", id, transaction);
    leader.partition.watchers.add(this.takeOver);
    this.takeOver();
  }

  /** The transactions as far as the whole ISR holds their records. */
  get transactions(): ReadonlyMap<string, TransactionMetadata> {
    return this.log.committed.byId;
  }

  /** Decides at once, and resolves when the ISR holds the result. An id has one change under way at a time. */
  async change(id: string, decide: (known: TransactionMetadata | undefined) => Transition): Promise<Transition> {
    if (this.isChanging(id)) return refused(ErrorCode.CONCURRENT_TRANSACTIONS);
    const known = this.transactions.get(id);
    const decision = decide(known);
    if (decision.kind === "refused" || decision.next === known) return decision;
    return (await this.store(id, { ...decision.next, updateTime: this.context.env.clock.now() })) ?? decision;
  }

  abortTimedOut(): void {
    const { env, config, emit } = this.context;
    const now = env.clock.now();
    for (const [transactionalId, transaction] of this.transactions) {
      const { state, producerId, producerEpoch, timeoutMs, startTime } = transaction;
      const ageMs = now - startTime;
      if (state !== "Ongoing" || ageMs <= timeoutMs || !this.mayChange(transactionalId)) continue;
      emit({ kind: "transaction-timed-out", transactionalId, producerId, producerEpoch, ageMs, timeoutMs });
      const aborted = { ...fence(transaction, config["transaction.version"]), updateTime: now };
      background(env, this.store(transactionalId, aborted));
    }
  }

  /** Forgets the ids that have been idle since `cutoff`. */
  expire(cutoff: number): void {
    for (const [id, transaction] of this.transactions) {
      if (isUnderWay(transaction) || transaction.updateTime > cutoff || !this.mayChange(id)) continue;
      background(this.context.env, this.store(id, null));
    }
  }

  close(): void {
    this.closed = true;
    this.log.close();
    this.leader.partition.watchers.delete(this.takeOver);
  }

  private readonly takeOver = (): void => {
    const { leader } = this;
    if (!leader.isCurrent || leader.log.highWatermark < leader.epochStartOffset) return;
    leader.partition.watchers.delete(this.takeOver);
    this.isReady = true;
    for (const [id, transaction] of this.transactions) {
      if (isUnderWay(transaction)) this.actOn("transaction-loaded", id, transaction);
    }
  };

  /**
   * Markers are sent only from here, when a Prepare record is committed or loaded. So even a Prepare whose write timed
   * out, and was committed after all, gets its markers.
   */
  private actOn(kind: "transaction-changed" | "transaction-loaded", id: string, stored: TransactionMetadata): void {
    const { producerId, producerEpoch, state, partitions } = stored;
    this.context.emit({ kind, transactionalId: id, producerId, producerEpoch, state, partitions });
    if (isPrepared(stored)) background(this.context.env, this.finish(id, stored));
  }

  private async finish(id: string, prepared: TransactionMetadata): Promise<void> {
    const { clock } = this.context.env;
    const isWanted = (): boolean => !this.closed && this.transactions.get(id) === prepared;
    if (!(await sendMarkers(this.context, prepared, this.leader.epoch, isWanted))) return;
    while (isWanted()) {
      const result = await this.change(id, () => ({ kind: "accepted", next: complete(prepared) }));
      if (result.kind === "refused") await sleep(clock, RETRY_MS);
    }
  }

  private isChanging(id: string): boolean {
    return this.writing.has(id) || this.log.written.offsets.get(id) !== this.log.committed.offsets.get(id);
  }

  /**
   * Whether the coordinator can now store a change of its own, such as a time-out. If not, it tries at its next check.
   */
  private mayChange(id: string): boolean {
    const { state, minIsr } = this.leader.partition;
    return this.isReady && !this.isChanging(id) && state.isr.length >= minIsr;
  }

  private async store(id: string, transaction: TransactionMetadata | null): Promise<Refused | undefined> {
    this.writing.add(id);
    const errorCode = await this.log.write(() => [encodeTransactionRecord(id, transaction)], WRITE_TIMEOUT_MS);
    this.writing.delete(id);
    if (errorCode === ErrorCode.NONE) return undefined;
    return refused(errorCode === ErrorCode.INVALID_COMMIT_OFFSET_SIZE ? ErrorCode.UNKNOWN_SERVER_ERROR : errorCode);
  }
}
