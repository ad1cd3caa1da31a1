import { ApiVersions, ErrorCode, Produce, TRANSACTION_VERSION } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const apiVersions = handler(ApiVersions, ({ id, config, metadata }, request, { header, servedApis }) => {
  const apiKeys = servedApis.map((api) => ({
    apiKey: api.key,
    // librdkafka compresses only if Produce v0 is advertised, and then sends v7. Kafka 4 advertises it too.
    minVersion: api.key === Produce.key ? 0 : api.minVersion,
    maxVersion: api.maxVersion,
  }));
  if (header.version < 0 || header.version > ApiVersions.maxVersion) {
    return {
      errorCode: ErrorCode.UNSUPPORTED_VERSION,
      apiKeys: apiKeys.filter(({ apiKey }) => apiKey === ApiVersions.key),
    };
  }
  // The client has this address from old metadata, and another broker or cluster has taken it since.
  if (request.clusterId !== null && (request.clusterId !== metadata.cluster.clusterId || request.nodeId !== id)) {
    return { errorCode: ErrorCode.REBOOTSTRAP_REQUIRED, apiKeys: [] };
  }
  // Clients speak version 1 of the transaction protocol unless they are told of this feature.
  const levels = Object.entries({
    "group.version": 1,
    ...(config[TRANSACTION_VERSION] === 2 && { [TRANSACTION_VERSION]: 2 }),
  });
  return {
    errorCode: ErrorCode.NONE,
    apiKeys,
    supportedFeatures: levels.map(([name, level]) => ({ name, minVersion: 1, maxVersion: level })),
    finalizedFeaturesEpoch: 1,
    finalizedFeatures: levels.map(([name, level]) => ({ name, minVersion: level, maxVersion: level })),
  };
});
