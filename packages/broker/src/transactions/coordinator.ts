import { ErrorCode, errorName, partitionName, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { TopicPartition, TransactionMetadata } from "@tidemark/protocol";
import { every, type Timer } from "@tidemark/runtime";
import { LedPartitions } from "../coordinator/led-partitions.ts";
import type { ProducerIds } from "../producer-ids.ts";
import { refused, type Refused } from "../refused.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import { Peers, type PeerContext } from "./peers.ts";
import { StatePartition, type StateContext } from "./state-partition.ts";
import { addPartitions, checkWriter, endInVersion1, endInVersion2, initProducer } from "./transitions.ts";
import { isExhausted, type Transition, type ProducerIdentity } from "./transitions.ts";

export interface TransactionalProducer extends ProducerIdentity {
  readonly transactionalId: string;
}

type Context = Omit<StateContext, "peers"> & PeerContext & { replicas: ReplicaManager; producerIds: ProducerIds };

const FINAL_ERRORS = new Set<number>([
  ErrorCode.PRODUCER_FENCED,
  ErrorCode.INVALID_TXN_STATE,
  ErrorCode.INVALID_PRODUCER_ID_MAPPING,
]);

/** Coordinates the transactional ids whose partition of __transaction_state this broker leads. */
export class TransactionCoordinator {
  private readonly partitions: LedPartitions<StatePartition>;
  private readonly peers: Peers;
  private timers: Timer[] | undefined;

  constructor(private readonly context: Context) {
    const { env, config, emit, metadata, writeQueue } = context;
    const peers = (this.peers = new Peers(context));
    this.partitions = new LedPartitions(context, TRANSACTION_TOPIC, (leader) => {
      this.timers ??= this.startTimers();
      return new StatePartition({ env, config, emit, metadata, writeQueue, peers }, leader);
    });
  }

  /** The partition of __transaction_state that holds a transactional id, if this broker leads it and has loaded it. */
  partitionOf(transactionalId: string): StatePartition | Refused {
    const home = transactionalId === "" ? refused(ErrorCode.INVALID_REQUEST) : this.partitions.of(transactionalId);
    return home.kind === "refused" || home.isReady ? home : refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  }

  all(): StatePartition[] {
    return this.partitions.all();
  }

  /**
   * A `producer` whose producer id is -1 has just started, and fences whichever producer had the transactional id
   * before.
   */
  async initProducer(producer: TransactionalProducer, timeoutMs: number): Promise<Transition> {
    const { config, emit } = this.context;
    const { transactionalId } = producer;
    if (transactionalId !== "" && (timeoutMs < 1 || timeoutMs > config["transaction.max.timeout.ms"])) {
      return refused(ErrorCode.INVALID_TRANSACTION_TIMEOUT);
    }
    const current = producer.producerId === -1 ? undefined : producer;
    const spareId = await this.spareIdFor(transactionalId, (known) => !known || isExhausted(known));
    const request = { timeoutMs, current, spareId, transactionVersion: config["transaction.version"] };
    const result = await this.change("InitProducerId", producer, (known) => {
      const decision = initProducer(known, request);
      if (known && decision.kind === "accepted" && (known.state === "Ongoing" || !current)) {
        const { producerId, producerEpoch, state } = known;
        emit({ kind: "producer-fenced", transactionalId, producerId, producerEpoch, wasOpen: state === "Ongoing" });
      }
      return decision;
    });
    const isAborting = result.kind === "accepted" && result.next.state !== "Empty";
    return isAborting ? refused(ErrorCode.CONCURRENT_TRANSACTIONS) : result;
  }

  async addPartitions(producer: TransactionalProducer, partitions: readonly TopicPartition[]): Promise<number> {
    const now = this.context.env.clock.now();
    const decide = ifKnown((known) => addPartitions(known, producer, partitions, now));
    const result = await this.change("AddPartitionsToTxn", producer, decide);
    return result.kind === "refused" ? result.errorCode : ErrorCode.NONE;
  }

  /**
   * Returns a function that gives each partition's error code, which is NONE for a partition in the producer's open
   * transaction.
   */
  verify(producer: TransactionalProducer): (partition: TopicPartition) => number {
    const home = this.partitionOf(producer.transactionalId);
    if (home.kind === "refused") return () => home.errorCode;
    const known = home.transactions.get(producer.transactionalId);
    const errorCode = known ? checkWriter(known, producer) : ErrorCode.INVALID_PRODUCER_ID_MAPPING;
    if (errorCode !== ErrorCode.NONE) return () => errorCode;
    const added = new Set(known!.partitions.map(partitionName));
    return (partition) => (added.has(partitionName(partition)) ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE);
  }

  /** Resolves once the outcome is stored, which is before any marker is written. */
  async end(producer: TransactionalProducer, commit: boolean, transactionVersion: 1 | 2): Promise<Transition> {
    if (transactionVersion === 1) {
      return this.change(
        "EndTxn",
        producer,
        ifKnown((known) => endInVersion1(known, producer, commit)),
      );
    }
    const spareId = await this.spareIdFor(producer.transactionalId, (known) => !!known && isExhausted(known));
    return this.change(
      "EndTxn",
      producer,
      ifKnown((known) => endInVersion2(known, producer, commit, spareId)),
    );
  }

  /** Call this after each change of metadata, once the replicas have taken their roles. */
  reconcile(): void {
    this.peers.reconcile();
    this.partitions.reconcile();
  }

  close(): void {
    for (const timer of this.timers ?? []) timer.cancel();
    this.partitions.close();
    this.peers.close();
  }

  private async change(
    request: string,
    { transactionalId, producerId, producerEpoch }: TransactionalProducer,
    decide: (known: TransactionMetadata | undefined) => Transition,
  ): Promise<Transition> {
    const home = this.partitionOf(transactionalId);
    const result = home.kind === "refused" ? home : await home.change(transactionalId, decide);
    if (result.kind === "refused" && FINAL_ERRORS.has(result.errorCode)) {
      const error = errorName(result.errorCode);
      this.context.emit({ kind: "transaction-refused", transactionalId, producerId, producerEpoch, request, error });
    }
    return result;
  }

  /**
   * Gets a new producer id ahead of a decision that may need one, since the decision itself cannot wait for the
   * controller.
   */
  private async spareIdFor(
    transactionalId: string,
    isNeeded: (known: TransactionMetadata | undefined) => boolean,
  ): Promise<number | undefined> {
    const home = this.partitionOf(transactionalId);
    const wanted = home.kind !== "refused" && isNeeded(home.transactions.get(transactionalId));
    return wanted ? this.context.producerIds.take() : undefined;
  }

  private startTimers(): Timer[] {
    const { env, config } = this.context;
    return [
      every(env.clock, config["transaction.abort.timed.out.transaction.cleanup.interval.ms"], () => {
        for (const partition of this.all()) partition.abortTimedOut();
      }),
      every(env.clock, config["transaction.remove.expired.transaction.cleanup.interval.ms"], () => {
        const cutoff = env.clock.now() - config["transactional.id.expiration.ms"];
        for (const partition of this.all()) partition.expire(cutoff);
      }),
    ];
  }
}

function ifKnown(decide: (known: TransactionMetadata) => Transition): (known?: TransactionMetadata) => Transition {
  return (known) => (known ? decide(known) : refused(ErrorCode.INVALID_PRODUCER_ID_MAPPING));
}
