import { DeleteGroups } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const deleteGroups = handler(DeleteGroups, async ({ groups }, request) => {
  const deletions = [...new Set(request.groups)].map(async (groupId) => {
    const shard = groups.shardOf(groupId);
    return { groupId, errorCode: typeof shard === "number" ? shard : await shard.deleteGroup(groupId) };
  });
  return { results: await Promise.all(deletions) };
});
