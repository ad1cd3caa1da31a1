import { DescribeConfigs, ErrorCode, refusal, ResourceType, type Outcome } from "@tidemark/protocol";
import { describeBrokerConfigs, describeTopicConfigs } from "../admin/described-configs.ts";
import type { ConfigSources, DescribedConfig } from "../admin/described-configs.ts";
import { handler } from "../server/handler.ts";

export const describeConfigs = handler(DescribeConfigs, (broker: ConfigSources, request) => ({
  results: onceEach(request.resources).map((resource) => {
    const all = configsOf(broker, resource.resourceType, resource.resourceName);
    if ("errorCode" in all) return { ...resource, ...all, configs: [] };
    const keys = new Set(resource.keys);
    const configs = all
      .filter(({ name }) => keys.size === 0 || keys.has(name))
      .map((config) => ({
        ...config,
        synonyms: request.includeSynonyms ? config.synonyms : [],
        documentation: request.includeDocumentation ? config.documentation : null,
      }));
    return { ...resource, errorCode: ErrorCode.NONE, configs };
  }),
}));

/** Each resource is answered once, or a small request that repeats a name could cause a huge answer. */
function onceEach<R extends { resourceType: number; resourceName: string }>(resources: R[]): R[] {
  return [...new Map(resources.map((each) => [`${each.resourceType} ${each.resourceName}`, each])).values()];
}

function configsOf(broker: ConfigSources, type: number, name: string): DescribedConfig[] | Outcome {
  if (type === ResourceType.TOPIC) {
    const topic = broker.metadata.topics.get(name);
    if (!topic) return refusal("UNKNOWN_TOPIC_OR_PARTITION", "There is no such topic.");
    return describeTopicConfigs(broker, topic.settings);
  }
  if (type !== ResourceType.BROKER) return refusal("INVALID_REQUEST", "Only topics and brokers have configs.");
  // The empty name stands for the dynamic configs that all brokers share, and there are none.
  if (name === "") return [];
  if (name !== String(broker.id)) return refusal("INVALID_REQUEST", `This is broker ${broker.id}.`);
  return describeBrokerConfigs(broker);
}
