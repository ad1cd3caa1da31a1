import { ErrorCode, LeaveGroup } from "@tidemark/protocol";
import type { MemberIds } from "../groups/member.ts";
import { handler } from "../server/handler.ts";

export const leaveGroup = handler(LeaveGroup, ({ groups }, { groupId, memberId, members }, { header }) => {
  const group = groups.groupOfMember(groupId);
  const leave = (ids: MemberIds): number => (group.kind === "refused" ? group.errorCode : group.leave(ids));
  if (header.version < 3) return { errorCode: leave({ memberId }) };
  // That a group does not exist is told member by member.
  if (group.kind === "refused" && group.errorCode !== ErrorCode.UNKNOWN_MEMBER_ID)
    return { errorCode: group.errorCode };
  return { errorCode: ErrorCode.NONE, members: members.map((ids) => ({ ...ids, errorCode: leave(ids) })) };
});
