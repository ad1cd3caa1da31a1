import { addSequence, partitionName, type TopicPartition } from "@tidemark/protocol";
import { background, BadInputError, Signal, type Environment } from "@tidemark/runtime";
import type { Commit, GroupMetadata } from "../consumer/coordinator.ts";
import { hasCode, KafkaError } from "../errors.ts";
import { TransactionError } from "./errors.ts";
import type { Numbering } from "./sequencer.ts";
import type { ProducerIdAndEpoch, TransactionCalls } from "./transaction-calls.ts";

type State = "new" | "ready" | "open" | "committing" | "aborting";

const NEXT_STEP: Record<State, string> = {
  new: "Call initTransactions first.",
  ready: "Call beginTransaction first.",
  open: "A transaction is open. Commit or abort it first.",
  committing: "A commit has no result yet. Await it, or call commitTransaction again if it timed out.",
  aborting: "An abort has no result yet. Await it, or call abortTransaction again if it timed out.",
};

/** What the transactions need of the producer's queues. */
interface TransactionHooks {
  wake(): void;
  flush(): Promise<void>;
  /** Fails the sends that have not gone out, and resolves once no other is in flight. */
  dropUnsent(): Promise<void>;
  giveUp(error: KafkaError): void;
}

/** One transaction, from its begin to its end. */
interface TransactionProgress {
  readonly added: Set<string>;
  readonly toAdd: Map<string, TopicPartition>;
  /** How many sends and requests have no result yet. */
  waiting: number;
  /**
   * How many batches were sent and not acknowledged. One that is never acknowledged may have left a gap in the sequence
   * numbers.
   */
  unacknowledged: number;
  /** Whether the coordinator may know of the transaction. */
  isStarted: boolean;
  mayHaveCommitted: boolean;
  failure?: Error;
}

const newTransaction = (): TransactionProgress => ({
  added: new Set(),
  toAdd: new Map(),
  waiting: 0,
  unacknowledged: 0,
  isStarted: false,
  mayHaveCommitted: false,
});

/** A producer's side of its transactions: new → ready → open → committing or aborting → ready. */
export class Transactions {
  private state: State = "new";
  private identity: ProducerIdAndEpoch = { producerId: -1, producerEpoch: -1 };
  private current = newTransaction();
  private fatal: TransactionError | undefined;
  private isCalling = false;
  private isAdding = false;
  private readonly settled: Signal;

  constructor(
    private readonly env: Environment,
    readonly calls: TransactionCalls,
    private readonly hooks: TransactionHooks,
  ) {
    this.settled = new Signal(env.clock);
  }

  init(): Promise<void> {
    return this.call(["new"], "new", async () => void (this.identity = await this.calls.init()));
  }

  begin(): void {
    this.expect(["ready"]);
    this.state = "open";
  }

  /** Makes `work` part of the open transaction. If `work` fails, the transaction cannot commit. */
  include<T>(work: () => Promise<T>): Promise<T> {
    this.expect(["open"]);
    if (this.current.failure) throw this.mustAbort(this.current.failure);
    return this.track(work());
  }

  sendOffsets(offsets: readonly Commit[], group: GroupMetadata): Promise<void> {
    return this.include(async () => {
      if (offsets.length === 0) return;
      this.current.isStarted = true;
      await this.calls.commitOffsets(this.identity, offsets, group).catch((error: unknown) => {
        throw this.noteRefusal(error);
      });
    });
  }

  commit(): Promise<void> {
    return this.call(["open", "committing"], "committing", async (current) => {
      await this.hooks.flush();
      await this.settled.until(() => current.waiting === 0);
      if (current.failure) {
        this.state = "open";
        throw this.fatal ?? this.mustAbort(current.failure);
      }
      const onDoubt = (): void => void (current.mayHaveCommitted = true);
      if (current.isStarted) this.identity = await this.calls.end(this.identity, true, onDoubt);
    });
  }

  abort(): Promise<void> {
    return this.call(["open", "aborting"], "aborting", async (current) => {
      await this.hooks.dropUnsent();
      await this.settled.until(() => current.waiting === 0);
      if (this.fatal) throw this.fatal;
      // In version 1 of the protocol, an abort does not raise the epoch. A request that failed may still arrive, and
      // only a new epoch keeps it out of the next transaction.
      const needsEpoch = this.calls.version === 1 && (current.unacknowledged > 0 || current.toAdd.size > 0);
      try {
        if (current.isStarted) this.identity = await this.calls.end(this.identity, false, () => {});
      } catch (error) {
        // INVALID_TXN_STATE after a failure means that the coordinator never heard of the transaction, so there is
        // nothing to abort.
        if (!hasCode(error, "INVALID_TXN_STATE") || !current.failure) throw error;
      }
      current.isStarted = false;
      if (needsEpoch) this.identity = await this.calls.bumpEpoch(this.identity);
    });
  }

  /**
   * Numbers one partition's batches. In transactions only the coordinator can raise the epoch, so a gap in the numbers
   * cannot be mended.
   */
  numbering({ topic, partition }: TopicPartition): Numbering {
    let [numberedFor, next] = [this.identity, 0];
    return {
      prepare: () => this.add({ topic, partition }),
      number: (batch) => {
        if (numberedFor !== this.identity) [numberedFor, next] = [this.identity, 0];
        batch.number({ ...this.identity, baseSequence: next, transactional: true });
        next = addSequence(next, batch.records.recordCount);
        this.current.unacknowledged++;
        this.current.isStarted = true;
      },
      acknowledge: () => this.current.unacknowledged--,
      reportGap: () => false,
    };
  }

  /**
   * Starts adding a partition to the transaction, and returns true once it may be written to. In version 2 of the
   * protocol the partition's leader adds it.
   */
  private add(partition: TopicPartition): boolean {
    const { current } = this;
    if (this.calls.version === 2 || current.added.has(partitionName(partition))) return true;
    current.toAdd.set(partitionName(partition), partition);
    if (!this.isAdding) background(this.env, this.track(this.addWaiting(current)));
    return false;
  }

  private async addWaiting(current: TransactionProgress): Promise<void> {
    this.isAdding = current.isStarted = true;
    // Wait a moment, so that the other partitions that need adding in this turn share the request.
    await Promise.resolve();
    const partitions = [...current.toAdd.values()];
    try {
      await this.calls.addPartitions(this.identity, partitions);
      for (const name of partitions.map(partitionName)) if (current.toAdd.delete(name)) current.added.add(name);
    } catch (error) {
      if (!(error instanceof KafkaError || error instanceof BadInputError)) throw error;
      const refusal = this.noteRefusal(
        error instanceof KafkaError ? error : new KafkaError("INVALID_REQUEST", error.message),
      );
      current.failure ??= refusal;
      this.hooks.giveUp(refusal);
    }
    this.isAdding = false;
    this.hooks.wake();
  }

  private track<T>(work: Promise<T>): Promise<T> {
    const { current } = this;
    const done = (error?: Error): void => {
      current.failure ??= error;
      if (--current.waiting === 0) this.settled.notify();
    };
    current.waiting++;
    work.then(() => done(), done);
    return work;
  }

  /**
   * Runs an init, a commit or an abort, each of which ends in "ready". After a time-out the state stays `during`, and
   * the call may be repeated.
   */
  private async call(
    from: State[],
    during: State,
    work: (current: TransactionProgress) => Promise<void>,
  ): Promise<void> {
    this.expect(from);
    if (this.isCalling) throw new BadInputError("An earlier call for this transaction has no result yet. Await it.");
    [this.state, this.isCalling] = [during, true];
    try {
      await work(this.current);
      [this.state, this.current] = ["ready", newTransaction()];
    } catch (error) {
      if (error instanceof TransactionError || !(error instanceof KafkaError) || during === "new") throw error;
      if (hasCode(error, "REQUEST_TIMED_OUT")) throw this.failed(error, "retry", "Call it again.");
      throw hasCode(error, "CLOSED") ? this.failed(error, "close", "") : this.giveUp(error);
    } finally {
      this.isCalling = false;
    }
  }

  private expect(states: State[]): void {
    if (this.fatal) throw this.fatal;
    if (!states.includes(this.state)) throw new BadInputError(NEXT_STEP[this.state]);
  }

  private noteRefusal<E>(error: E): E | TransactionError {
    if (!(error instanceof KafkaError)) return error;
    return hasCode(error, "PRODUCER_FENCED", "INVALID_PRODUCER_ID_MAPPING")
      ? this.giveUp(error)
      : this.mustAbort(error);
  }

  private giveUp(error: KafkaError): TransactionError {
    const isFenced = hasCode(error, "PRODUCER_FENCED", "INVALID_PRODUCER_EPOCH");
    const why = isFenced ? "Another producer has taken its transactional.id, or its transaction has timed out. " : "";
    return (this.fatal ??= this.failed(error, "close", `${why}Close this producer.`));
  }

  private mustAbort(cause: Error): TransactionError {
    return cause instanceof TransactionError ? cause : this.failed(cause, "abort", "Abort the transaction.");
  }

  private failed(cause: Error, next: TransactionError["next"], advice: string): TransactionError {
    const code = cause instanceof KafkaError ? cause.code : "TRANSACTION_ABORTABLE";
    return new TransactionError(code, `${cause.message} ${advice}`.trim(), next, this.current.mayHaveCommitted, {
      cause,
    });
  }
}
