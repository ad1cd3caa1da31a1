import { ErrorCode, ListGroups } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/** Each broker lists the groups that it coordinates. Clients ask them all. */
export const listGroups = handler(ListGroups, ({ groups }, { statesFilter, typesFilter }) => {
  const [hasState, hasType] = [filterOf(statesFilter), filterOf(typesFilter)];
  const all = groups
    .groups()
    .map(({ id, protocolType, state, kind }) => ({ groupId: id, protocolType, state, type: kind }));
  return { errorCode: ErrorCode.NONE, groups: all.filter(({ state, type }) => hasState(state) && hasType(type)) };
});

function filterOf(words: readonly string[]): (word: string) => boolean {
  const wanted = new Set(words.map((word) => word.toLowerCase()));
  return (word) => wanted.size === 0 || wanted.has(word.toLowerCase());
}
