import { ErrorCode, SyncGroup } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const syncGroup = handler(SyncGroup, ({ groups }, request, { header }) => {
  if (header.version >= 5 && (request.protocolType === null || request.protocolName === null)) {
    return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
  }
  const group = groups.classicGroupOfMember(request.groupId);
  return group.kind === "refused" ? { errorCode: group.errorCode } : group.sync(request);
});
