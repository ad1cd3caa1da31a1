import type { Emit } from "@tidemark/metadata";
import { ACKS_ALL, buildMarker, ErrorCode, errorName, type Marker } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import type { Log } from "../log/log.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { WriteQueue } from "../replication/write-queue.ts";
import { hasOpenTransaction, transactionsOf } from "./transaction-index.ts";
import type { ProducerIdentity } from "./transitions.ts";

const WRITE_TIMEOUT_MS = 5000;

type MarkerToWrite = Marker & ProducerIdentity;

/**
 * Ends the producer's open transaction in one partition. Resolves with an error code once the ISR holds the marker, or
 * the write has failed.
 */
export async function writeMarker(
  { env, emit, writeQueue }: { env: Environment; emit: Emit; writeQueue: WriteQueue },
  leader: Leader,
  wanted: MarkerToWrite,
  transactionVersion: number,
): Promise<number> {
  const { log, partition } = leader;
  const marker = (): Buffer[] | Refused => {
    const errorCode = checkMarker(log, wanted, transactionVersion);
    if (errorCode !== ErrorCode.NONE) {
      emit({ kind: "marker-refused", ...partition.id, ...wanted, error: errorName(errorCode) });
      return refused(errorCode);
    }
    // The leader would refuse it too, but only after it had been reported as written.
    if (leader.isUnderMinIsr()) return refused(ErrorCode.NOT_ENOUGH_REPLICAS);
    const firstOffset = transactionsOf(log).firstOffsetOf(wanted.producerId) ?? null;
    emit({ kind: "marker-written", ...partition.id, ...wanted, offset: log.endOffset, firstOffset });
    return [buildMarker(wanted, wanted, env.clock.now())];
  };
  const result = await writeQueue.write(leader, marker, {
    acks: ACKS_ALL,
    timeoutMs: WRITE_TIMEOUT_MS,
    origin: "broker",
  });
  return result?.kind === "refused" ? result.errorCode : ErrorCode.NONE;
}

function checkMarker(
  log: Log,
  { producerId, producerEpoch, coordinatorEpoch }: MarkerToWrite,
  version: number,
): number {
  const known = log.producers.get(producerId);
  if (known === undefined) return ErrorCode.NONE;
  // In version 2 a marker has the epoch after its transaction's. A marker with the open transaction's own epoch is
  // therefore a late copy of the previous marker.
  const isLate = version >= 2 && hasOpenTransaction(log, producerId, producerEpoch);
  if (producerEpoch < known.producerEpoch || isLate) return ErrorCode.INVALID_PRODUCER_EPOCH;
  const isDeposed = coordinatorEpoch < (known.marker?.coordinatorEpoch ?? -1);
  return isDeposed ? ErrorCode.TRANSACTION_COORDINATOR_FENCED : ErrorCode.NONE;
}
