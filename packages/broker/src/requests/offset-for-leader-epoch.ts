import { ErrorCode, OffsetForLeaderEpoch } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/** After a change of leader, a consumer asks where its epoch ended, to learn whether what it read is still there. */
export const offsetForLeaderEpoch = handler(OffsetForLeaderEpoch, ({ replicas }, request) => ({
  topics: request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ index, currentLeaderEpoch, leaderEpoch }) => {
      const leader = replicas.leaderOf(name, index, currentLeaderEpoch);
      if (leader.kind === "refused") return { index, errorCode: leader.errorCode };
      const end = leader.log.epochs.endOffsetFor(leaderEpoch, leader.log.endOffset);
      return { index, errorCode: ErrorCode.NONE, leaderEpoch: end?.epoch, endOffset: end?.endOffset };
    }),
  })),
}));
