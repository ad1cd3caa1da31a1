import { CreateTopics, ErrorCode, refusal, ResourceType } from "@tidemark/protocol";
import type { Outcome, Request, ResponseInit } from "@tidemark/protocol";
import { baseSettings, checkEntries } from "../admin/config-changes.ts";
import { controllerTimeout, eachTopicInTurn } from "../admin/forwarding.ts";
import type { BrokerServices } from "../server/broker-services.ts";
import { handler, type RequestContext } from "../server/handler.ts";
import { describeConfigs } from "./describe-configs.ts";

type Topic = Request<typeof CreateTopics>["topics"][number];
type Answer = ResponseInit<typeof CreateTopics>["topics"][number];

const UNSET = -1;

export const createTopics = handler(CreateTopics, async (broker, { topics, timeoutMs, validateOnly }, context) => {
  const outcomes = await eachTopicInTurn(topics, (topic) => {
    const { name, numPartitions, replicationFactor, configs } = topic;
    const refused = checkEntries(configs) ?? checkTopic(topic);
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
  });
  const answers = outcomes.map(async ({ name, errorCode, errorMessage }) => {
    const created = errorCode === ErrorCode.NONE && !validateOnly && (await describe(broker, name, context));
    return { name, errorCode, errorMessage, ...created };
  });
  return { topics: await Promise.all(answers) };
});

/**
 * Describes a new topic with its defaults filled in. The answer is empty if the topic is gone again, or this broker has
 * not yet heard of it.
 */
async function describe(broker: BrokerServices, name: string, context: RequestContext): Promise<Partial<Answer>> {
  const topic = broker.metadata.topics.get(name);
  if (!topic) return {};
  const resources = [{ resourceType: ResourceType.TOPIC, resourceName: name, keys: null }];
  const request = { resources, includeSynonyms: false, includeDocumentation: false };
  const described = await describeConfigs.handle(broker, request, context);
  const { id, partitions } = topic;
  const replicationFactor = partitions[0]!.replicas.length;
  return { id, numPartitions: partitions.length, replicationFactor, configs: described!.results[0]!.configs };
}

function checkTopic({ numPartitions, replicationFactor, assignments, configs }: Topic): Outcome | undefined {
  if (configs.some(({ value }) => value === null)) return refusal("INVALID_CONFIG", "A topic config cannot be null.");
  if (assignments.length > 0 && (numPartitions !== UNSET || replicationFactor !== UNSET)) {
    return refusal("INVALID_REQUEST", "Give either a replica assignment, or the two counts.");
  }
  const indexes = new Set(assignments.map(({ index }) => index));
  if (assignments.every((_, index) => indexes.has(index))) return undefined;
  return refusal("INVALID_REPLICA_ASSIGNMENT", "Partitions must be numbered from 0, without gaps.");
}
