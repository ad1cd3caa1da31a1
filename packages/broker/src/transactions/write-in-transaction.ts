// The part of a produce request that only a transactional producer's batch goes through.
import { ErrorCode, FIRST_IN_VERSION_2, isControl, isTransactional, NO_PRODUCER_ID } from "@tidemark/protocol";
import type { BatchHeader, Produce, Request } from "@tidemark/protocol";
import type { RecordBatch } from "../log/record-batch.ts";
import { refused, type Refused } from "../refused.ts";
import type { Appended, Leader } from "../replication/leader.ts";
import type { WriteQueue } from "../replication/write-queue.ts";
import type { Verifier } from "./verifier.ts";

const FIRST_WITH_ABORTABLE_ERROR = 11;

/** False for a client's marker, and for a transactional batch that names no producer. The leader refuses both. */
export function belongsToTransaction(header: BatchHeader): boolean {
  return isTransactional(header) && !isControl(header) && header.producerId !== NO_PRODUCER_ID;
}

/** Writes the batch once the `Verifier` has found that the coordinator knows its transaction. */
export function writeInTransaction(
  { writeQueue, verifier }: { readonly writeQueue: WriteQueue; readonly verifier: Verifier },
  leader: Leader,
  { header, bytes }: RecordBatch,
  request: Request<typeof Produce>,
  version: number,
): Promise<Appended | Refused | undefined> | Refused {
  const { transactionalId } = request;
  if (transactionalId === null) return refused(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  const { producerId, producerEpoch, baseSequence } = header;
  const transactionVersion = version >= FIRST_IN_VERSION_2.Produce ? 2 : 1;
  const knowsAbortable = version >= FIRST_WITH_ABORTABLE_ERROR;
  const write = {
    transactionalId,
    producerId,
    producerEpoch,
    baseSequence,
    knowsAbortable,
    transactionVersion,
  } as const;
  return verifier.admit(leader, write, (guard) => {
    const batches = (): Buffer[] | Refused => {
      const errorCode = guard();
      return errorCode === ErrorCode.NONE ? [bytes] : refused(errorCode);
    };
    return writeQueue.write(leader, batches, request);
  });
}
