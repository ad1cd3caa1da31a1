import { DeleteTopics } from "@tidemark/protocol";
import { controllerTimeout, inTurn } from "../admin/forwarding.ts";
import { handler } from "../server/handler.ts";

export const deleteTopics = handler(DeleteTopics, async (broker, { names, timeoutMs }) => {
  const topics = [...new Set(names)].map((name) => ({ name }));
  return {
    topics: await inTurn(topics, (topic) => broker.forward("delete-topic", topic, controllerTimeout(timeoutMs))),
  };
});
