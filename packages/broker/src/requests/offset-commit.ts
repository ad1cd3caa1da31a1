import { ErrorCode, OffsetCommit, type Request, type ResponseInit } from "@tidemark/protocol";
import type { CommittedOffset } from "../groups/group-offsets.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

type Broker = BrokerWith<"env" | "config" | "metadata" | "groups">;

export const offsetCommit = handler(OffsetCommit, (broker: Broker, request, { header }) =>
  storeValid(broker, request, (commits) => storeAtOnce(broker, request, commits, header.version)),
);

/** Hands the commits that are well formed to `store`, and answers for each partition. */
export async function storeValid(
  broker: Broker,
  request: Pick<Request<typeof OffsetCommit>, "topics">,
  store: (commits: CommittedOffset[]) => Promise<number> | number,
): Promise<ResponseInit<typeof OffsetCommit>> {
  const commitTimestamp = broker.env.clock.now();
  const topics = request.topics.map(({ partitions, ...topic }) => ({
    ...topic,
    partitions: partitions.map(({ index, offset, leaderEpoch, metadata }) => {
      const name = broker.metadata.nameOf(topic);
      const commit = { topic: name!, partition: index, offset, leaderEpoch, metadata: metadata ?? "", commitTimestamp };
      return { index, commit, errorCode: name === undefined ? ErrorCode.UNKNOWN_TOPIC_ID : check(broker, commit) };
    }),
  }));
  const valid = topics.flatMap(({ partitions }) => partitions).filter(({ errorCode }) => errorCode === ErrorCode.NONE);
  const errorCode = await store(valid.map(({ commit }) => commit));
  for (const partition of valid) partition.errorCode = errorCode;
  return { topics };
}

function check({ metadata, config }: BrokerWith<"metadata" | "config">, commit: CommittedOffset): number {
  if (!metadata.partition(commit.topic, commit.partition)) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  return commit.metadata.length > config["offset.metadata.max.bytes"]
    ? ErrorCode.OFFSET_METADATA_TOO_LARGE
    : ErrorCode.NONE;
}

function storeAtOnce(
  broker: BrokerWith<"groups">,
  request: Request<typeof OffsetCommit>,
  commits: CommittedOffset[],
  version: number,
): Promise<number> | number {
  const home = broker.groups.partitionOf(request.groupId);
  if (home.kind === "refused") return home.errorCode;
  const unknownGroup = version < 9 ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.GROUP_ID_NOT_FOUND;
  return home.commit(request.groupId, commits, () => {
    const group = home.group(request.groupId);
    // A consumer that assigns itself partitions commits outside any generation, and that creates its group.
    return group?.checkCommit(request, commits, version) ?? (request.generationId < 0 ? ErrorCode.NONE : unknownGroup);
  });
}
