import { ErrorCode, InitProducerId } from "@tidemark/protocol";
import { refuseFeature } from "../refuse-feature.ts";
import { handler } from "../server/handler.ts";

export const initProducerId = handler(InitProducerId, async (broker, request, context) => {
  if (request.transactionalId !== null) {
    refuseFeature(broker, context, "transactions");
    return { errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED };
  }
  const producerId = await broker.producerIds.take();
  if (producerId === undefined) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
  return { errorCode: ErrorCode.NONE, producerId, producerEpoch: 0 };
});
