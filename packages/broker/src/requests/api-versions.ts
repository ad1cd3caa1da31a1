import { ApiVersions, ErrorCode, Produce } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const apiVersions = handler(ApiVersions, (broker, _request, { header }) => {
  const apiKeys = [...broker.server.handlers.values()].map(({ api }) => ({
    apiKey: api.key,
    // librdkafka compresses only if Produce v0 is advertised, and then sends v7. Kafka 4 tells the same fib.
    minVersion: api.key === Produce.key ? 0 : api.minVersion,
    maxVersion: api.maxVersion,
  }));
  if (header.version >= 0 && header.version <= ApiVersions.maxVersion) return { errorCode: ErrorCode.NONE, apiKeys };
  return {
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: apiKeys.filter(({ apiKey }) => apiKey === ApiVersions.key),
  };
});
