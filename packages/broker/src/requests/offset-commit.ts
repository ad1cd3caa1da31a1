import { ErrorCode, OffsetCommit, type Request } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import type { CommittedOffset } from "../groups/group-offsets.ts";
import { handler } from "../server/handler.ts";

export const offsetCommit = handler(OffsetCommit, async (broker, request) => {
  const commitTimestamp = broker.env.clock.now();
  const topics = request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ index, offset, leaderEpoch, metadata }) => {
      const commit = { topic: name, partition: index, offset, leaderEpoch, metadata: metadata ?? "", commitTimestamp };
      return { index, commit, errorCode: check(broker, commit) };
    }),
  }));
  const valid = topics.flatMap(({ partitions }) => partitions).filter(({ errorCode }) => errorCode === ErrorCode.NONE);
  const errorCode = await store(
    broker,
    request,
    valid.map(({ commit }) => commit),
  );
  for (const partition of valid) partition.errorCode = errorCode;
  return { topics };
});

function check({ metadata, config }: Broker, commit: CommittedOffset): number {
  if (!metadata.partition(commit.topic, commit.partition)) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  return commit.metadata.length > config["offset.metadata.max.bytes"]
    ? ErrorCode.OFFSET_METADATA_TOO_LARGE
    : ErrorCode.NONE;
}

function store(
  broker: Broker,
  request: Request<typeof OffsetCommit>,
  commits: CommittedOffset[],
): Promise<number> | number {
  const shard = broker.groups.shardOf(request.groupId);
  if (typeof shard === "number") return shard;
  // A consumer that assigns itself partitions commits outside any generation, and that creates its group.
  const unknownGroup = request.generationId < 0 ? ErrorCode.NONE : ErrorCode.ILLEGAL_GENERATION;
  const errorCode = shard.group(request.groupId)?.checkCommit(request) ?? unknownGroup;
  return errorCode === ErrorCode.NONE ? shard.commit(request.groupId, commits) : errorCode;
}
