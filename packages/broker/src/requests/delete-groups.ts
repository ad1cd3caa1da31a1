import { DeleteGroups } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const deleteGroups = handler(DeleteGroups, async ({ groups }, request) => {
  const deletions = [...new Set(request.groups)].map(async (groupId) => {
    const home = groups.partitionOf(groupId);
    return { groupId, errorCode: home.kind === "refused" ? home.errorCode : await home.deleteGroup(groupId) };
  });
  return { results: await Promise.all(deletions) };
});
