import { ErrorCode, Fetch, replicaOf, ZERO_UUID } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import { DamagedLogError } from "../log/segment.ts";
import { answersByTopic, FetchSession } from "../replication/fetch-session.ts";
import type { PartitionFetch, PartitionRead, FetchResult } from "../replication/fetch-session.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import { handler } from "../server/handler.ts";
import { readForConsumer, readIntoMemory } from "../server/read-records.ts";
import { reportOutOfRange } from "../server/report-out-of-range.ts";

// A follower's session lasts as long as its connection, which has no other, so every session can have the same id.
const SESSION_ID = 1;
// A fetch that has some bytes, but fewer than it wants, reads again at this interval and not after every small append.
const GATHER_MS = 10;
const FIRST_WITH_ZSTD = 10;

interface FetchSender {
  readonly replicaId: number;
  readonly brokerEpoch: number;
  readonly isolationLevel: number;
  readonly mayGetZstd: boolean;
}

/** Serves consumers and followers alike. A fetch that finds nothing new waits here for up to `maxWaitMs`. */
export const fetch = handler(Fetch, async (broker, request, { connection, header }) => {
  const { config, replicas, metadata } = broker;
  const { clock } = broker.env;
  const { replicaId, brokerEpoch } = replicaOf(request);
  const lasting = replicaId >= 0 && request.sessionEpoch >= 0;
  if (request.sessionEpoch <= 0) {
    connection.fetchSession?.close();
    connection.fetchSession = new FetchSession(clock, replicaId);
  }
  const session = connection.fetchSession;
  if (session === undefined) return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND, topics: [] };
  session.update(request, metadata);

  // A consumer may name no partition, as Java's does when it closes. It then has nothing to wait for.
  const asksNothing = !lasting && request.topics.every(({ partitions }) => partitions.length === 0);
  const deadline = clock.monotonic() + (asksNothing ? 0 : request.maxWaitMs);
  const maxBytes = Math.min(request.maxBytes, config["fetch.max.bytes"]);
  const { isolationLevel } = request;
  // Kafka 3.5 turns away a client that is older than zstd. Kafka 4 sends it batches that it cannot read.
  const mayGetZstd = header.version >= FIRST_WITH_ZSTD || metadata.elrEnabled;
  const reader = { replicaId: session.replicaId, brokerEpoch, isolationLevel, mayGetZstd };
  const read = (): FetchResult => {
    const budget = Math.min(maxBytes, connection.responseBudget);
    return session.read((each, bytesSoFar) =>
      readPartition(replicas, reader, each, budget - bytesSoFar, bytesSoFar === 0),
    );
  };
  let result = read();
  while (!result.urgent && result.bytes < Math.min(request.minBytes, Math.max(maxBytes, 1))) {
    const waitMs = deadline - clock.monotonic();
    // A follower sends another request when it has a new partition to ask for.
    if (waitMs <= 0 || (lasting && connection.hasBacklog)) break;
    await (result.bytes > 0 ? sleep(clock, Math.min(waitMs, GATHER_MS)) : session.news.wait(waitMs));
    if (connection.closed) return undefined;
    result = read();
  }

  if (replicaId < 0 && result.urgent) reportOutOfRange(broker, result, header.clientId);
  if (lasting) session.markSent(result);
  else {
    session.close();
    connection.fetchSession = undefined;
  }
  return { sessionId: lasting ? SESSION_ID : 0, topics: answersByTopic(result) };
});

function readPartition(
  replicas: ReplicaManager,
  { replicaId, brokerEpoch, isolationLevel, mayGetZstd }: FetchSender,
  { topic, id, wanted }: PartitionFetch,
  bytesLeft: number,
  atLeastOne: boolean,
): PartitionRead {
  const { index } = wanted;
  // Check the topic id before the leader epoch. A deleted topic of this name may have had a higher epoch, and a
  // follower that is told FENCED_LEADER_EPOCH stops asking.
  if (topic === undefined || (id !== ZERO_UUID && id !== (replicas.get(topic, index)?.topicId ?? id))) {
    return { answer: { index, errorCode: ErrorCode.UNKNOWN_TOPIC_ID } };
  }
  const leader = replicas.leaderOf(topic, index, wanted.currentLeaderEpoch);
  if (leader.kind === "refused") return { answer: { index, errorCode: leader.errorCode } };
  const { log, partition: replica } = leader;
  if (!mayGetZstd && log.config["compression.type"] === "zstd") {
    return { answer: { index, errorCode: ErrorCode.UNSUPPORTED_COMPRESSION_TYPE } };
  }

  // A follower's fetch is its acknowledgement, so this is where the high watermark moves.
  const isFollower = replicaId >= 0;
  const position = isFollower ? leader.followerFetched(replicaId, brokerEpoch, wanted) : leader.checkPosition(wanted);
  if (position.kind === "refused") return { answer: { index, errorCode: position.errorCode } };

  const { highWatermark, startOffset: logStartOffset } = log;
  const answer: PartitionRead["answer"] = {
    index,
    errorCode: ErrorCode.NONE,
    highWatermark,
    lastStableOffset: log.lastStableOffset,
    logStartOffset,
  };
  if (position.kind === "diverged") return { answer: { ...answer, divergingEpoch: position.at }, replica };
  const follower = leader.isr.followers.get(replicaId);
  if (follower && follower.logStartOffset !== wanted.logStartOffset) {
    follower.logStartOffset = wanted.logStartOffset;
    replica.notify("follower-moved");
  }
  try {
    const below = leader.readableEnd(isFollower ? "follower" : "consumer", isolationLevel);
    const limits = { below, maxBytes: Math.min(bytesLeft, wanted.maxBytes), atLeastOne, forConsumer: !isFollower };
    const read = isFollower
      ? readIntoMemory(log, wanted.fetchOffset, limits)
      : readForConsumer(log, wanted.fetchOffset, limits, isolationLevel);
    answer.records = read.records;
    if (read.abortedTransactions) answer.abortedTransactions = read.abortedTransactions;
    return { answer, endOffset: read.endOffset, replica, follower };
  } catch (error) {
    if (error instanceof DamagedLogError) return { answer: { index, errorCode: ErrorCode.CORRUPT_MESSAGE } };
    throw error;
  }
}
