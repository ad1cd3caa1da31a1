// How each request changes a transaction's state. Nothing here does I/O.
//
//   Empty → Ongoing → PrepareCommit → CompleteCommit → Ongoing, or Empty for a new producer
//                   ↘ PrepareAbort  → CompleteAbort  ↗
import { ErrorCode, partitionName } from "@tidemark/protocol";
import type { TopicPartition, TransactionMetadata as Transaction } from "@tidemark/protocol";
import { refused, type Refused } from "../refused.ts";

const MAX_EPOCH = 32_767;

export interface ProducerIdentity {
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** `next` is stored before the request is answered, unless it is the very transaction that was passed in. */
export type Transition = Refused | { readonly kind: "accepted"; readonly next: Transaction };

const accept = (next: Transaction): Transition => ({ kind: "accepted", next });

export const isPrepared = ({ state }: Transaction): boolean => state === "PrepareCommit" || state === "PrepareAbort";

export const isUnderWay = (transaction: Transaction): boolean =>
  transaction.state === "Ongoing" || isPrepared(transaction);

/**
 * Whether a producer id has run out of epochs. The very last epoch is kept back, so that the producer can still be
 * fenced.
 */
export const isExhausted = ({ producerEpoch }: ProducerIdentity): boolean => producerEpoch >= MAX_EPOCH - 1;

/** The id and epoch that the producer uses from its next transaction on. */
export function identityAfter({ producerId, producerEpoch, nextProducerId }: Transaction): ProducerIdentity {
  return nextProducerId === undefined
    ? { producerId, producerEpoch }
    : { producerId: nextProducerId, producerEpoch: 0 };
}

interface Init {
  readonly timeoutMs: number;
  /**
   * A running producer that wants a new epoch gives its current identity, so that it cannot fence its own successor.
   */
  readonly current: ProducerIdentity | undefined;
  /** A new producer id, for a transactional id that is new or has run out of epochs. */
  readonly spareId: number | undefined;
  readonly transactionVersion: number;
}

/** If a transaction is open, the result is its abort, and the producer has to ask again. */
export function initProducer(known: Transaction | undefined, request: Init): Transition {
  const { timeoutMs, current, spareId } = request;
  const empty = { timeoutMs, state: "Empty", partitions: [], updateTime: -1, startTime: -1 } as const;
  const withNewId = (): Transition =>
    spareId === undefined
      ? refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)
      : accept({
          ...empty,
          producerId: spareId,
          producerEpoch: 0,
          previousProducerId: known?.producerId,
          previousEpoch: known && current?.producerEpoch,
        });
  if (known === undefined) return withNewId();

  const { producerId, producerEpoch, previousProducerId } = known;
  if (current && current.producerId !== producerId && !hadLastEpochOf(known, current)) {
    return refused(ErrorCode.PRODUCER_FENCED);
  }
  if (isPrepared(known)) return refused(ErrorCode.CONCURRENT_TRANSACTIONS);
  if (known.state === "Ongoing") return accept(fence(known, request.transactionVersion));
  if (current && current.producerEpoch !== producerEpoch) {
    const isRetry = current.producerEpoch === known.previousEpoch;
    if (!isRetry) return refused(ErrorCode.PRODUCER_FENCED);
    return accept({ ...empty, producerId, producerEpoch, previousProducerId, previousEpoch: known.previousEpoch });
  }
  if (isExhausted(known)) return withNewId();
  return accept({ ...empty, producerId, producerEpoch: producerEpoch + 1, previousEpoch: current?.producerEpoch });
}

/**
 * Aborts the transaction at a higher epoch. The markers carry that epoch to each partition, which then refuses the old
 * one.
 */
export function fence(transaction: Transaction, transactionVersion: number): Transaction {
  const { producerEpoch } = transaction;
  return {
    ...transaction,
    state: "PrepareAbort",
    producerEpoch: Math.min(producerEpoch + 1, MAX_EPOCH),
    previousEpoch: transactionVersion >= 2 ? producerEpoch : undefined,
    transactionVersion,
  };
}

/** Returns the error code for a producer that may not write now, and NONE for one that may. */
export function checkWriter(transaction: Transaction, producer: ProducerIdentity): number {
  if (producer.producerId !== transaction.producerId) return ErrorCode.INVALID_PRODUCER_ID_MAPPING;
  if (producer.producerEpoch !== transaction.producerEpoch) return ErrorCode.PRODUCER_FENCED;
  return isPrepared(transaction) ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.NONE;
}

export function addPartitions(
  transaction: Transaction,
  producer: ProducerIdentity,
  added: readonly TopicPartition[],
  now: number,
): Transition {
  // The producer has been told its new id, which is not stored until the markers under the old one are written.
  if (producer.producerId === transaction.nextProducerId) return refused(ErrorCode.CONCURRENT_TRANSACTIONS);
  const errorCode = checkWriter(transaction, producer);
  if (errorCode !== ErrorCode.NONE) return refused(errorCode);
  const byName = new Map([...transaction.partitions, ...added].map((one) => [partitionName(one), one]));
  const partitions = [...byName.values()];
  if (transaction.state !== "Ongoing") return accept({ ...transaction, state: "Ongoing", partitions, startTime: now });
  return accept(partitions.length === transaction.partitions.length ? transaction : { ...transaction, partitions });
}

/**
 * In version 1 all of a producer's transactions share an epoch. So an EndTxn that comes late is taken for the end of
 * whichever transaction is open by then.
 */
export function endInVersion1(transaction: Transaction, producer: ProducerIdentity, commit: boolean): Transition {
  if (producer.producerId !== transaction.producerId) return refused(ErrorCode.INVALID_PRODUCER_ID_MAPPING);
  if (producer.producerEpoch !== transaction.producerEpoch) return refused(ErrorCode.PRODUCER_FENCED);
  if (transaction.state !== "Ongoing") return repeatEnd(transaction, commit);
  return accept({ ...transaction, state: commit ? "PrepareCommit" : "PrepareAbort", transactionVersion: undefined });
}

/** In version 2 each end raises the epoch, so a request names the transaction that it belongs to. */
export function endInVersion2(
  transaction: Transaction,
  producer: ProducerIdentity,
  commit: boolean,
  spareId: number | undefined,
): Transition {
  const { producerId, producerEpoch, state } = transaction;
  const followsNewId = producerEpoch === 0 && hadLastEpochOf(transaction, producer);
  if (producer.producerId !== producerId && !followsNewId) {
    const isEarly = producer.producerId === transaction.nextProducerId;
    return refused(isEarly ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.INVALID_PRODUCER_ID_MAPPING);
  }
  if (followsNewId || producer.producerEpoch === producerEpoch - 1) {
    const hasMovedOn = state === "Ongoing" || state === "Empty";
    return hasMovedOn ? refused(ErrorCode.PRODUCER_FENCED) : repeatEnd(transaction, commit);
  }
  const errorCode = checkWriter(transaction, producer);
  if (errorCode !== ErrorCode.NONE) return refused(errorCode);
  // A producer cannot know whether a write that failed has opened a transaction, so it may abort with none open.
  if (commit && state !== "Ongoing") return refused(ErrorCode.INVALID_TXN_STATE);
  if (isExhausted(transaction) && spareId === undefined) return refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  const nextProducerId = isExhausted(transaction) ? spareId : undefined;
  return accept({ ...fence(transaction, 2), state: commit ? "PrepareCommit" : "PrepareAbort", nextProducerId });
}

/** The state that follows a Prepare state once every marker is written. */
export function complete(prepared: Transaction): Transaction {
  return {
    ...prepared,
    ...identityAfter(prepared),
    state: prepared.state === "PrepareCommit" ? "CompleteCommit" : "CompleteAbort",
    partitions: [],
    previousProducerId: prepared.nextProducerId === undefined ? prepared.previousProducerId : prepared.producerId,
    nextProducerId: undefined,
  };
}

function repeatEnd(transaction: Transaction, commit: boolean): Transition {
  const { state } = transaction;
  if (state === (commit ? "CompleteCommit" : "CompleteAbort")) return accept(transaction);
  const isSameEnd = state === (commit ? "PrepareCommit" : "PrepareAbort");
  return refused(isSameEnd ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.INVALID_TXN_STATE);
}

function hadLastEpochOf({ previousProducerId }: Transaction, producer: ProducerIdentity): boolean {
  return producer.producerId === previousProducerId && isExhausted(producer);
}
