import { ErrorCode, SaslHandshake } from "@tidemark/protocol";
import { refuseFeature } from "../refuse-feature.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const saslHandshake = handler(SaslHandshake, (broker: BrokerWith<"emit">, _request, context) => {
  refuseFeature(broker, context, "SASL");
  return { errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms: [] };
});
