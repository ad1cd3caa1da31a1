import { ErrorCode, SaslHandshake } from "@tidemark/protocol";
import { refuseFeature } from "../refuse-feature.ts";
import { handler } from "../server/handler.ts";
import type { Parts } from "../server/parts.ts";

export const saslHandshake = handler(SaslHandshake, (broker: Parts<"emit">, _request, context) => {
  refuseFeature(broker, context, "SASL");
  return { errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms: [] };
});
