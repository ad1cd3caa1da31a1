import { Heartbeat } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const heartbeat = handler(Heartbeat, ({ groups }, request) => {
  const group = groups.classicGroupOfMember(request.groupId);
  return { errorCode: group.kind === "refused" ? group.errorCode : group.heartbeat(request) };
});
