import { SyncGroup } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const syncGroup = handler(SyncGroup, ({ groups }, request) => {
  const group = groups.groupOfMember(request.groupId);
  return typeof group === "number" ? { errorCode: group } : group.sync(request);
});
