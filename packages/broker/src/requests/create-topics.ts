import { CreateTopics, refusal, type Outcome, type Request } from "@tidemark/protocol";
import { baseSettings, checkEntries } from "../admin/config-changes.ts";
import { controllerTimeout, inTurn } from "../admin/forwarding.ts";
import { handler } from "../server/handler.ts";

type Topic = Request<typeof CreateTopics>["topics"][number];

const UNSET = -1;

export const createTopics = handler(CreateTopics, async (broker, { topics, timeoutMs, validateOnly }, context) => ({
  topics: await inTurn(topics, (topic) => {
    const { name, numPartitions, replicationFactor, configs } = topic;
    const refused = checkEntries(broker, context, configs) ?? checkTopic(topic);
    if (refused) return refused;
    const defaults = broker.topicCounts();
    const counts = {
      partitions: numPartitions === UNSET ? defaults.partitions : numPartitions,
      replicationFactor: replicationFactor === UNSET ? defaults.replicationFactor : replicationFactor,
    };
    const assignments = topic.assignments.toSorted((a, b) => a.index - b.index).map(({ replicas }) => replicas);
    const settings = {
      ...baseSettings(broker, name),
      ...Object.fromEntries(configs.map((each) => [each.name, each.value!])),
    };
    const request = { name, settings, validateOnly, ...(assignments.length > 0 ? { assignments } : counts) };
    return broker.forward("create-topic", request, controllerTimeout(timeoutMs));
  }),
}));

function checkTopic({ numPartitions, replicationFactor, assignments, configs }: Topic): Outcome | undefined {
  if (configs.some(({ value }) => value === null)) return refusal("INVALID_CONFIG", "A topic config cannot be null.");
  if (assignments.length > 0 && (numPartitions !== UNSET || replicationFactor !== UNSET)) {
    return refusal("INVALID_REQUEST", "Give either a replica assignment, or the two counts.");
  }
  const indexes = new Set(assignments.map(({ index }) => index));
  if (assignments.every((_, index) => indexes.has(index))) return undefined;
  return refusal("INVALID_REPLICA_ASSIGNMENT", "Partitions must be numbered from 0, without gaps.");
}
