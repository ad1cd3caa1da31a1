import { ErrorCode, FIRST_IN_VERSION_2, NO_SEQUENCE, TxnOffsetCommit } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";
import { storeValid } from "./offset-commit.ts";

export const txnOffsetCommit = handler(TxnOffsetCommit, (broker, request, { header: { version } }) =>
  storeValid(broker, request, (commits) => {
    const { transactionalId, producerId, producerEpoch, groupId } = request;
    const home = broker.groups.partitionOf(groupId);
    if (home.kind === "refused") return home.errorCode;
    const checkMember = (): number => {
      const unknownGroup = request.generationId < 0 ? ErrorCode.NONE : ErrorCode.GROUP_ID_NOT_FOUND;
      const errorCode = home.group(groupId)?.checkTransactionalCommit(request, commits) ?? unknownGroup;
      const isTooNew = errorCode === ErrorCode.GROUP_ID_NOT_FOUND || errorCode === ErrorCode.STALE_MEMBER_EPOCH;
      return isTooNew && version < 6 ? ErrorCode.ILLEGAL_GENERATION : errorCode;
    };
    const write = {
      transactionalId,
      producerId,
      producerEpoch,
      baseSequence: NO_SEQUENCE,
      transactionVersion: version >= FIRST_IN_VERSION_2.TxnOffsetCommit ? 2 : 1,
      knowsAbortable: version >= 4,
    } as const;
    return broker.verifier.admit(home.leader, write, (guard) =>
      home.commitInTransaction(groupId, commits, write, () => guard() || checkMember()),
    );
  }),
);
