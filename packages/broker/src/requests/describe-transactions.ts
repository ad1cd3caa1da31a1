import { DescribeTransactions, ErrorCode, groupByTopic } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const describeTransactions = handler(DescribeTransactions, ({ transactions }, { transactionalIds }) => ({
  transactions: [...new Set(transactionalIds)].map((transactionalId) => {
    const home = transactions.partitionOf(transactionalId);
    if (home.kind === "refused") return { transactionalId, errorCode: home.errorCode };
    const known = home.transactions.get(transactionalId);
    if (!known) return { transactionalId, errorCode: ErrorCode.TRANSACTIONAL_ID_NOT_FOUND };
    const topics = groupByTopic(known.partitions, ({ partition }) => partition);
    return { ...known, transactionalId, errorCode: ErrorCode.NONE, topics };
  }),
}));
