import type { BrokerConfig } from "@tidemark/metadata";
import { AddPartitionsToTxn, ErrorCode, isRetriable, NO_SEQUENCE, offsetsPartitionOf } from "@tidemark/protocol";
import { TRANSACTION_TOPIC } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import type { Leader } from "../replication/leader.ts";
import type { TransactionalProducer } from "./coordinator.ts";
import { Peers, type PeerContext } from "./peers.ts";
import { hasOpenTransaction } from "./transaction-index.ts";

interface TransactionalWrite extends TransactionalProducer {
  readonly baseSequence: number;
  readonly transactionVersion: 1 | 2;
  /** Whether the client knows the error TRANSACTION_ABORTABLE. */
  readonly knowsAbortable: boolean;
}

/** The caller runs this just before the append, and appends only if it returns NONE. */
type Guard = () => number;

/** One producer's writes to one partition, while they wait for the coordinator or for their retry. */
interface WaitingWrites {
  /** This resolves once the newest waiting write has had its turn. */
  last: Promise<void> | undefined;
  /** The write with the lowest sequence number, which must reach the log first. */
  first: TransactionalWrite;
}

/**
 * Keeps a write from opening a transaction that the coordinator does not know of. Nobody would end that transaction,
 * and the last stable offset would never pass it:
 *
 *   0:a 1:ABORT 2:b    b was sent before the abort, and came after its marker
 *
 * In version 1 the leader asks whether the producer has added the partition. In version 2 it adds the partition itself.
 */
export class Verifier {
  /** These connections are separate from the coordinator's, so that no write waits behind a marker. */
  readonly peers: Peers;
  private readonly byLeader = new WeakMap<Leader, Map<number, WaitingWrites>>();

  constructor(private readonly context: PeerContext & { readonly config: BrokerConfig }) {
    this.peers = new Peers(context);
  }

  /** Calls `append` once the coordinator has answered, or at once if it need not be asked. Writes keep their order. */
  async admit<T>(leader: Leader, write: TransactionalWrite, append: (guard: Guard) => Promise<T>): Promise<T> {
    const { producerId, producerEpoch } = write;
    const isChecked =
      write.transactionVersion === 2 || this.context.config["transaction.partition.verification.enable"];
    if (!isChecked) return append(() => ErrorCode.NONE);

    const { log } = leader;
    const isOpen = (): boolean => hasOpenTransaction(log, producerId, producerEpoch);
    const lastMarker = (): number | undefined => log.producers.get(producerId)?.marker?.offset;
    const markerBefore = lastMarker();
    const guard = (): number => {
      if (isOpen()) return ErrorCode.NONE;
      if (producerEpoch < (log.producers.get(producerId)?.producerEpoch ?? -1)) return ErrorCode.INVALID_PRODUCER_EPOCH;
      // A marker written since the coordinator was asked may have ended the transaction that it confirmed. In version 2
      // the epoch check above catches that.
      const isVoid = write.transactionVersion === 1 && lastMarker() !== markerBefore;
      return isVoid ? ErrorCode.INVALID_TXN_STATE : ErrorCode.NONE;
    };

    const byProducer = this.byLeader.get(leader) ?? this.byLeader.set(leader, new Map()).get(leader)!;
    if (isOpen() && !byProducer.get(producerId)?.last) return append(guard);
    const waiting =
      byProducer.get(producerId) ?? byProducer.set(producerId, { last: undefined, first: write }).get(producerId)!;
    if (producerEpoch !== waiting.first.producerEpoch || write.baseSequence < waiting.first.baseSequence)
      waiting.first = write;

    const ahead = waiting.last;
    let leave!: () => void;
    const turn = (waiting.last = new Promise((resolve) => (leave = resolve)));
    await ahead;
    const errorCode = isOpen() ? ErrorCode.NONE : await this.ask(leader, write);
    const result = append(() => errorCode || guard() || checkFirst(leader, write, waiting.first));
    leave();
    if (waiting.last === turn) {
      waiting.last = undefined;
      const awaitsRetry = !log.producers.get(producerId) && (isRetriable(errorCode) || waiting.first !== write);
      if (!awaitsRetry) byProducer.delete(producerId);
    }
    return result;
  }

  private async ask(leader: Leader, write: TransactionalWrite): Promise<number> {
    const { env, config } = this.context;
    const deadline = env.clock.monotonic() + config["add.partitions.to.txn.retry.backoff.max.ms"];
    let errorCode = await this.askOnce(leader, write);
    // In version 2 a transaction's first write often finds the markers of the last one still under way.
    while (errorCode === ErrorCode.CONCURRENT_TRANSACTIONS && write.transactionVersion === 2) {
      if (env.clock.monotonic() >= deadline) return errorCode;
      await sleep(env.clock, config["add.partitions.to.txn.retry.backoff.ms"]);
      errorCode = await this.askOnce(leader, write);
    }
    if (errorCode === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH;
    if (errorCode === ErrorCode.TRANSACTION_ABORTABLE && !write.knowsAbortable) return ErrorCode.INVALID_TXN_STATE;
    // Kafka answers the same, because every client retries a write after this error, and not all do after a
    // coordinator's error.
    return isRetriable(errorCode) ? ErrorCode.NOT_ENOUGH_REPLICAS : errorCode;
  }

  private async askOnce({ partition: { id } }: Leader, write: TransactionalWrite): Promise<number> {
    const homes = this.context.metadata.topics.get(TRANSACTION_TOPIC)?.partitions;
    const coordinator = homes?.[offsetsPartitionOf(write.transactionalId, homes.length)]!.leader;
    const topics = [{ name: id.topic, partitions: [id.partition] }];
    const transactions = [{ ...write, verifyOnly: write.transactionVersion === 1, topics }];
    const response =
      coordinator === undefined ? undefined : await this.peers.ask(coordinator, AddPartitionsToTxn, { transactions });
    return response?.transactions[0]?.topics[0]?.partitions[0]?.errorCode ?? ErrorCode.COORDINATOR_NOT_AVAILABLE;
  }
}

/**
 * The log lets an unknown producer start at any sequence number. Without this check, a later batch could overtake a
 * first batch that has to be sent again.
 */
function checkFirst({ log }: Leader, write: TransactionalWrite, first: TransactionalWrite): number {
  if (write.baseSequence === NO_SEQUENCE || log.producers.get(write.producerId)) return ErrorCode.NONE;
  const expected = write.transactionVersion === 2 ? 0 : first.baseSequence;
  return write.baseSequence === expected ? ErrorCode.NONE : ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
}
