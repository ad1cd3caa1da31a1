import { ErrorCode, InitProducerId } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";
import { fencedAs } from "../transactions/fenced-error.ts";

export const initProducerId = handler(
  InitProducerId,
  async (broker: BrokerWith<"producerIds" | "transactions">, request, { header }) => {
    const { transactionalId, transactionTimeoutMs } = request;
    if ((request.producerId === -1) !== (request.producerEpoch === -1)) return { errorCode: ErrorCode.INVALID_REQUEST };
    if (transactionalId !== null) {
      const result = await broker.transactions.initProducer({ ...request, transactionalId }, transactionTimeoutMs);
      if (result.kind === "refused") return { errorCode: fencedAs(result.errorCode, header.version >= 4) };
      return {
        errorCode: ErrorCode.NONE,
        producerId: result.next.producerId,
        producerEpoch: result.next.producerEpoch,
      };
    }
    const producerId = await broker.producerIds.take();
    if (producerId === undefined) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
    return { errorCode: ErrorCode.NONE, producerId, producerEpoch: 0 };
  },
);
