import { CreatePartitions, isInternalTopic, refusal } from "@tidemark/protocol";
import { controllerTimeout, eachTopicInTurn } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const createPartitions = handler(
  CreatePartitions,
  async (broker: BrokerWith<"forward">, { topics, timeoutMs, validateOnly }) => ({
    topics: await eachTopicInTurn(topics, ({ name, count, assignments }) => {
      if (isInternalTopic(name)) {
        return refusal("INVALID_TOPIC_EXCEPTION", `${name} cannot grow: its keys would hash away from their records.`);
      }
      const request = {
        name,
        count,
        validateOnly,
        ...(assignments && { assignments: assignments.map(({ replicas }) => replicas) }),
      };
      return broker.forward("create-partitions", request, controllerTimeout(timeoutMs));
    }),
  }),
);
