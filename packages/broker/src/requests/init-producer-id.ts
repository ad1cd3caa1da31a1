import { ErrorCode, InitProducerId } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const initProducerId = handler(InitProducerId, async (broker, request) => {
  if (request.transactionalId !== null) return { errorCode: ErrorCode.INVALID_REQUEST };
  const producerId = await broker.producerIds.take();
  if (producerId === undefined) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
  return { errorCode: ErrorCode.NONE, producerId, producerEpoch: 0 };
});
