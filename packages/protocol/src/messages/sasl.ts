import { defineApi } from "../wire/api.ts";
import { bytes, int16, int64, nullableString } from "../wire/schema.ts";

/** Only tidemark's clients use this request. tidemark's brokers refuse the SaslHandshake that comes first. */
export const SaslAuthenticate = defineApi({
  key: 36,
  name: "SaslAuthenticate",
  versions: [0, 1],
  request: { authBytes: bytes },
  response: { errorCode: int16, errorMessage: nullableString, authBytes: bytes, sessionLifetimeMs: int64.since(1, 0) },
});
