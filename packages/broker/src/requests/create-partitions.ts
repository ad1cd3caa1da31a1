import { CreatePartitions, OFFSETS_TOPIC, refusal } from "@tidemark/protocol";
import { controllerTimeout, inTurn } from "../admin/forwarding.ts";
import { handler } from "../server/handler.ts";

export const createPartitions = handler(CreatePartitions, async (broker, { topics, timeoutMs, validateOnly }) => ({
  topics: await inTurn(topics, ({ name, count, assignments }) => {
    if (name === OFFSETS_TOPIC) {
      return refusal("INVALID_TOPIC_EXCEPTION", `${name} cannot grow: groups would hash away from their commits.`);
    }
    const request = { name, count, validateOnly, ...(assignments && { assignments }) };
    return broker.forward("create-partitions", request, controllerTimeout(timeoutMs));
  }),
}));
