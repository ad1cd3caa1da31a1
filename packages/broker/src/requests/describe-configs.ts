import { brokerConfigs, ConfigSource, DescribeConfigs, ErrorCode, formatConfigValue } from "@tidemark/protocol";
import { pickSettings, refusal, ResourceType, topicConfigs } from "@tidemark/protocol";
import type { ConfigDefinitions, Outcome, Settings } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import { handler } from "../server/handler.ts";

interface Layers {
  readonly definitions: ConfigDefinitions;
  readonly topic?: Settings;
  readonly broker?: Settings;
}

export const describeConfigs = handler(DescribeConfigs, (broker, { resources, includeSynonyms }) => ({
  results: onceEach(resources).map((resource) => {
    const layers = layersOf(broker, resource.resourceType, resource.resourceName);
    if ("errorCode" in layers) return { ...resource, ...layers, configs: [] };
    const keys = new Set(resource.keys);
    const names = Object.keys(layers.definitions).filter((name) => keys.size === 0 || keys.has(name));
    const configs = names.map((name) => {
      // From the value in force down to the ones that it hides. kafka-configs goes by the source.
      const synonyms = [
        { name, value: layers.topic?.[name], source: ConfigSource.TOPIC },
        { name, value: layers.broker?.[name], source: ConfigSource.STATIC_BROKER },
        { name, value: formatConfigValue(layers.definitions[name]!.default), source: ConfigSource.DEFAULT },
      ].flatMap(({ value, ...rest }) => (value === undefined ? [] : { ...rest, value }));
      return { ...synonyms[0]!, readOnly: !layers.topic, synonyms: includeSynonyms ? synonyms : [] };
    });
    return { ...resource, errorCode: ErrorCode.NONE, configs };
  }),
}));

/** Naming one resource over and over would buy a huge answer with a small request. */
function onceEach<R extends { resourceType: number; resourceName: string }>(resources: R[]): R[] {
  return [...new Map(resources.map((each) => [`${each.resourceType} ${each.resourceName}`, each])).values()];
}

function layersOf(broker: Broker, type: number, name: string): Layers | Outcome {
  const defaults = broker.replicas.topicDefaults();
  if (type === ResourceType.TOPIC) {
    const topic = broker.metadata.topics.get(name);
    if (!topic) return refusal("UNKNOWN_TOPIC_OR_PARTITION", "There is no such topic.");
    return { definitions: topicConfigs, topic: topic.settings, broker: defaults };
  }
  if (type !== ResourceType.BROKER) return refusal("INVALID_REQUEST", "Only topics and brokers have configs.");
  // The empty name stands for the dynamic configs that all brokers share, and there are none.
  if (name === "") return { definitions: {} };
  if (name !== String(broker.id)) return refusal("INVALID_REQUEST", `This is broker ${broker.id}.`);
  const own = { ...broker.settings, ...pickSettings(topicConfigs, defaults) };
  return { definitions: { ...brokerConfigs, ...topicConfigs }, broker: own };
}
