// Puts settings into a drill, where they replace whatever the drill itself sets.
import { actingConfigs, allConfigs, brokerConfigs, checkSettings, consumerConfigs } from "@tidemark/metadata";
import { filterSettings, fixedSettings, pickSettings, producerConfigs, resolveConfig } from "@tidemark/metadata";
import { serverConfigs, topicConfigs, type Settings, type SettingsInit } from "@tidemark/metadata";
import type { Drill, Step, TopicSpec } from "../language/schema.ts";

const mapValues = <A, B>(map: Readonly<Record<string, A>>, change: (value: A, name: string) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value, name)]));

/**
 * Puts broker configs into the drill's cluster, from which internal topics take their defaults. Those that are topic
 * configs also replace the configs of the drill's own topics.
 */
export function withServerSettings(drill: Drill, settings: Settings): Drill {
  const ofTopics = pickSettings(topicConfigs, settings);
  const configured = <Spec extends Pick<TopicSpec, "config">>(spec: Spec | null | undefined, name = ""): Spec => {
    const fixed = fixedSettings(name, resolveConfig(brokerConfigs));
    return { ...spec, config: { ...spec?.config, ...filterSettings(ofTopics, (key) => !(key in fixed)) } } as Spec;
  };
  const { topic, topics } = drill;
  return {
    ...drill,
    cluster: { ...drill.cluster, ...settings },
    ...(topics ? { topics: mapValues(topics, configured) } : { topic: configured(topic, topic?.name) }),
  };
}

function withMemberSettings(steps: readonly Step[], settings: Settings): Step[] {
  return steps.map((step): Step => {
    if (typeof step === "string") return step;
    if ("repeat" in step) {
      return { repeat: { ...step.repeat, steps: withMemberSettings(step.repeat.steps as Step[], settings) } };
    }
    if (!("join" in step) || typeof step.join !== "object" || !step.join.config) return step;
    return { ...step, join: { ...step.join, config: { ...step.join.config, ...settings } } };
  });
}

/** As `--set` does: each setting reaches the cluster, every topic, every producer and every member that takes it. */
export function withSettings(drill: Drill, init: SettingsInit): Drill {
  const settings = checkSettings(allConfigs, init);
  const [producer, consumer] = [pickSettings(producerConfigs, settings), pickSettings(consumerConfigs, settings)];
  // A name such as request.timeout.ms is a broker config too. It has no effect there, so it is meant for the producer.
  const isForServers = (name: string): boolean => !(name in producer) || name in actingConfigs(serverConfigs);
  return {
    ...withServerSettings(drill, filterSettings(pickSettings(serverConfigs, settings), isForServers)),
    producer: { ...drill.producer, ...producer },
    ...(drill.producers && { producers: mapValues(drill.producers, (own) => ({ ...own, ...producer })) }),
    ...(Object.keys(consumer).length > 0 && {
      consumer: { ...drill.consumer, ...consumer },
      steps: withMemberSettings(drill.steps, consumer),
    }),
  };
}
