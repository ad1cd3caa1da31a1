import type { BrokerWith } from "./server/broker-services.ts";
import type { RequestContext } from "./server/handler.ts";

/** Logs that a client asked for a feature that tidemark lacks, and returns the error message for the client. */
export function refuseFeature(broker: BrokerWith<"emit">, { header }: RequestContext, feature: string): string {
  broker.emit({ kind: "feature-refused", feature, clientId: header.clientId?.slice(0, 200) ?? null });
  return `tidemark has no ${feature}.`;
}
