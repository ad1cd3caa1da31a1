import { ErrorCode, LeaveGroup } from "@tidemark/protocol";
import type { MemberIds } from "../groups/group-offsets.ts";
import { handler } from "../server/handler.ts";

export const leaveGroup = handler(LeaveGroup, async ({ groups }, { groupId, memberId, members }, { header }) => {
  const group = groups.groupOfMember(groupId);
  const leave = async (ids: MemberIds): Promise<number> =>
    group.kind === "refused" ? group.errorCode : group.leave(ids);
  if (header.version < 3) return { errorCode: await leave({ memberId }) };
  // If the group does not exist, each member gets that error, and the request as a whole gets none.
  if (group.kind === "refused" && group.errorCode !== ErrorCode.UNKNOWN_MEMBER_ID)
    return { errorCode: group.errorCode };
  const outcomes = await Promise.all(members.map(async (ids) => ({ ...ids, errorCode: await leave(ids) })));
  return { errorCode: ErrorCode.NONE, members: outcomes };
});
