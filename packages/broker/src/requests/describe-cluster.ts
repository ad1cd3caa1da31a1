import type { BrokerRegistration } from "@tidemark/metadata";
import { authorizedOperations, DescribeCluster, EndpointType, ErrorCode, refusal } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const describeCluster = handler(DescribeCluster, (broker, request) => {
  const { endpointType } = request;
  if (endpointType === EndpointType.BROKER) {
    return {
      errorCode: ErrorCode.NONE,
      ...clusterOf(broker, request.includeFencedBrokers),
      authorizedOperations: authorizedOperations("cluster", request.includeClusterAuthorizedOperations),
    };
  }
  return endpointType === EndpointType.CONTROLLER
    ? refusal("MISMATCHED_ENDPOINT_TYPE", "This is a broker. tidemark's controller does not speak Kafka's protocol.")
    : refusal("UNSUPPORTED_ENDPOINT_TYPE", `There is no endpoint type ${endpointType}.`);
});

/** What both this request and Metadata say of the cluster. */
export function clusterOf(
  { id: self, metadata }: BrokerWith<"id" | "metadata">,
  includeFenced = false,
): { brokers: BrokerRegistration[]; clusterId: string; controllerId: number } {
  const all = [...metadata.brokers.values()].sort((a, b) => a.id - b.id);
  const live = all.filter(({ fenced }) => !fenced);
  // Admin clients send their requests to this "controller". Any live broker will forward them.
  const controllerId = (live.find(({ id }) => id === self) ?? live[0])?.id ?? -1;
  return { brokers: includeFenced ? all : live, clusterId: metadata.cluster.clusterId, controllerId };
}
