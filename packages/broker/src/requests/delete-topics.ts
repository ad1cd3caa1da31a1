import { DeleteTopics, ErrorCode, refusal, ZERO_UUID } from "@tidemark/protocol";
import { controllerTimeout, eachTopicInTurn } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const deleteTopics = handler(DeleteTopics, async (broker: BrokerWith<"metadata" | "forward">, request) => {
  const nameOf = new Map([...broker.metadata.topics.values()].map(({ id, name }) => [id, name]));
  const idOf = new Map([...nameOf].map(([id, name]) => [name, id]));
  const asked = [...request.names.map((name) => ({ name, id: ZERO_UUID })), ...request.topics];
  const timeoutMs = controllerTimeout(request.timeoutMs);
  const outcomes = await eachTopicInTurn(asked, ({ name, id }) => {
    if ((name === null) === (id === ZERO_UUID))
      return refusal("INVALID_REQUEST", "Give either a topic's name or its id.");
    if (name !== null) return broker.forward("delete-topic", { name }, timeoutMs);
    if (!nameOf.has(id)) return refusal("UNKNOWN_TOPIC_ID", "There is no topic with this id.");
    // The controller checks the id too: this broker may not have heard that the name is now another topic's.
    return broker.forward("delete-topic", { name: nameOf.get(id)!, id }, timeoutMs);
  });
  return {
    topics: outcomes.map(({ name, id, errorCode, errorMessage }) => ({
      name: name ?? nameOf.get(id) ?? null,
      id: errorCode === ErrorCode.NONE && name !== null ? idOf.get(name) : id,
      errorCode,
      errorMessage,
    })),
  };
});
