import { ErrorCode, ListGroups } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/** Each broker lists the groups that it coordinates. Clients ask them all. */
export const listGroups = handler(ListGroups, ({ groups }, { statesFilter }) => {
  const states = new Set(statesFilter.map((state) => state.toLowerCase()));
  const listed = groups.groups().filter(({ state }) => states.size === 0 || states.has(state.toLowerCase()));
  return {
    errorCode: ErrorCode.NONE,
    groups: listed.map(({ id, protocolType, state }) => ({ groupId: id, protocolType, state })),
  };
});
