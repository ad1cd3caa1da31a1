import { EARLIEST_TIMESTAMP, ErrorCode, LATEST_TIMESTAMP, ListOffsets, MAX_TIMESTAMP } from "@tidemark/protocol";
import {
  EARLIEST_LOCAL_TIMESTAMP,
  EARLIEST_PENDING_UPLOAD_TIMESTAMP,
  LATEST_TIERED_TIMESTAMP,
} from "@tidemark/protocol";
import { DamagedLogError } from "../log/segment.ts";
import { findByTimestamp, findLatest } from "../log/timestamp-search.ts";
import type { Leader } from "../replication/leader.ts";
import { handler } from "../server/handler.ts";

interface Found {
  readonly errorCode: number;
  readonly offset?: number;
  readonly timestamp?: number;
  readonly leaderEpoch?: number;
}

/** The first version of the request that knows each special timestamp. */
const FIRST_VERSIONS = new Map([
  [LATEST_TIMESTAMP, 1],
  [EARLIEST_TIMESTAMP, 1],
  [MAX_TIMESTAMP, 7],
  [EARLIEST_LOCAL_TIMESTAMP, 8],
  [LATEST_TIERED_TIMESTAMP, 9],
  [EARLIEST_PENDING_UPLOAD_TIMESTAMP, 11],
]);

export const listOffsets = handler(ListOffsets, ({ replicas }, request, { header }) => ({
  topics: request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ index, currentLeaderEpoch, timestamp }) => {
      const isKnown = timestamp >= 0 || header.version >= (FIRST_VERSIONS.get(timestamp) ?? Infinity);
      if (!isKnown) return { index, errorCode: ErrorCode.UNSUPPORTED_VERSION };
      const leader = replicas.leaderOf(name, index, currentLeaderEpoch);
      if (leader.kind === "refused") return { index, errorCode: leader.errorCode };
      try {
        const found = lookUp(leader, timestamp, request.replicaId !== -1, request.isolationLevel);
        const tooNew = found.errorCode === ErrorCode.OFFSET_NOT_AVAILABLE && header.version < 5;
        return tooNew ? { index, errorCode: ErrorCode.LEADER_NOT_AVAILABLE } : { index, ...found };
      } catch (error) {
        if (error instanceof DamagedLogError) return { index, errorCode: ErrorCode.CORRUPT_MESSAGE };
        throw error;
      }
    }),
  })),
}));

function lookUp(leader: Leader, target: number, isReplica: boolean, isolationLevel: number): Found {
  const { log, epoch, epochStartOffset } = leader;
  const errorCode = ErrorCode.NONE;
  // There is no tiered storage, so the whole log is local.
  if (target === LATEST_TIERED_TIMESTAMP || target === EARLIEST_PENDING_UPLOAD_TIMESTAMP) return { errorCode };
  if (target === EARLIEST_TIMESTAMP || target === EARLIEST_LOCAL_TIMESTAMP) {
    return { errorCode, offset: log.startOffset, leaderEpoch: log.epochs.epochAt(log.startOffset) };
  }
  const reader = isReplica ? "follower" : "consumer";
  const end = leader.readableEnd(reader, isolationLevel);
  // A new leader's high watermark may be below the one that the old leader showed. "Latest" must not run backwards.
  const unsure =
    leader.readableEnd(reader) < epochStartOffset ? { errorCode: ErrorCode.OFFSET_NOT_AVAILABLE } : undefined;
  if (target === LATEST_TIMESTAMP) return unsure ?? { errorCode, offset: end, leaderEpoch: epoch };

  const record = target === MAX_TIMESTAMP ? findLatest(log) : findByTimestamp(log, target);
  if (record === undefined || record.offset >= end) return unsure ?? { errorCode };
  return { errorCode, offset: record.offset, timestamp: record.timestamp, leaderEpoch: record.leaderEpoch };
}
