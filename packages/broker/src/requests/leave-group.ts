import { LeaveGroup } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const leaveGroup = handler(LeaveGroup, ({ groups }, { groupId, memberId }) => {
  const group = groups.groupOfMember(groupId);
  return { errorCode: typeof group === "number" ? group : group.leave(memberId) };
});
