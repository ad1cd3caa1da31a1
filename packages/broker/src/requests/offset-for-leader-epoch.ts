import { ErrorCode, OffsetForLeaderEpoch } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/** After a change of leader, a consumer asks where its epoch ended, to learn whether what it read is still there. */
export const offsetForLeaderEpoch = handler(OffsetForLeaderEpoch, (broker, request) => ({
  topics: request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ index, currentLeaderEpoch, leaderEpoch }) => {
      const leader = broker.replicas.leaderOf(name, index, currentLeaderEpoch);
      if (typeof leader === "number") return { index, errorCode: leader };
      const end = leader.log.epochs.endOffsetFor(leaderEpoch, leader.log.endOffset);
      return { index, errorCode: ErrorCode.NONE, leaderEpoch: end?.epoch, endOffset: end?.endOffset };
    }),
  })),
}));
