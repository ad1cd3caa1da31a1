import { ApiVersions, ErrorCode, Produce, TRANSACTION_VERSION } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const apiVersions = handler(ApiVersions, ({ config }, _request, { header, servedApis }) => {
  const apiKeys = servedApis.map((api) => ({
    apiKey: api.key,
    // librdkafka compresses only if Produce v0 is advertised, and then sends v7. Kafka 4 advertises it too.
    minVersion: api.key === Produce.key ? 0 : api.minVersion,
    maxVersion: api.maxVersion,
  }));
  // Clients speak version 1 of the transaction protocol unless they are told of this feature.
  const features = config[TRANSACTION_VERSION] === 2 && {
    supportedFeatures: [{ name: TRANSACTION_VERSION, minVersion: 1, maxVersion: 2 }],
    finalizedFeaturesEpoch: 1,
    finalizedFeatures: [{ name: TRANSACTION_VERSION, minVersion: 2, maxVersion: 2 }],
  };
  if (header.version >= 0 && header.version <= ApiVersions.maxVersion)
    return { errorCode: ErrorCode.NONE, apiKeys, ...features };
  return {
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: apiKeys.filter(({ apiKey }) => apiKey === ApiVersions.key),
  };
});
