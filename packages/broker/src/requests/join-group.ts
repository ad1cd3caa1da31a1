import { ErrorCode, JoinGroup } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const joinGroup = handler(JoinGroup, ({ groups, config }, request, { header, connection }) => {
  const { groupId, memberId, sessionTimeoutMs } = request;
  const shard = groupId === "" ? ErrorCode.INVALID_GROUP_ID : groups.shardOf(groupId);
  if (typeof shard === "number") return { errorCode: shard, memberId };
  if (
    sessionTimeoutMs < config["group.min.session.timeout.ms"] ||
    sessionTimeoutMs > config["group.max.session.timeout.ms"]
  ) {
    return { errorCode: ErrorCode.INVALID_SESSION_TIMEOUT, memberId };
  }
  const group = memberId === "" ? shard.groupOrNew(groupId) : shard.group(groupId);
  if (!group) return { errorCode: ErrorCode.UNKNOWN_MEMBER_ID, memberId };
  return group.join({
    ...request,
    // Copied, or each member would keep the whole network buffer that its request came in.
    protocols: request.protocols.map(({ name, metadata }) => ({ name, metadata: Buffer.from(metadata) })),
    clientId: header.clientId ?? "",
    clientHost: connection.peerHost ? `/${connection.peerHost}` : "",
    requireKnownMemberId: header.version >= 4,
  });
});
