// Describes the configs that are in force, in the form that Kafka's tools expect.
import { brokerConfigs, controllerConfigs, formatConfigValue, KAFKA_SYNONYMS, pickSettings } from "@tidemark/metadata";
import {
  filterSettings,
  serverConfigs,
  topicConfigs,
  type ConfigDefinitions,
  type ConfigType,
  type Settings,
} from "@tidemark/metadata";
import { ConfigSource } from "@tidemark/protocol";
import { formatAddress } from "@tidemark/runtime";
import { topicDefaults } from "../replication/topic-defaults.ts";
import type { BrokerWith } from "../server/broker-services.ts";

export type ConfigSources = BrokerWith<"id" | "dir" | "settings" | "metadata">;

interface ConfigValue {
  readonly name: string;
  readonly value: string | null;
  readonly source: number;
}

export interface DescribedConfig extends ConfigValue {
  readonly readOnly: boolean;
  readonly isSensitive: boolean;
  readonly type: number;
  readonly documentation: string | null;
  /** Every value that the config has from some source, strongest first. The first is the value in force. */
  readonly synonyms: ConfigValue[];
}

/** The config types in the order of Kafka's codes for them, which start at 1. */
const TYPES: readonly ConfigType[] = [
  "boolean",
  "string",
  "int",
  "short",
  "long",
  "double",
  "list",
  "class",
  "password",
];

const DEFINITIONS: ConfigDefinitions = serverConfigs;

const valueFrom = (source: number, name: string, value: unknown): ConfigValue[] =>
  value === undefined || value === null ? [] : [{ name, value: formatConfigValue(value), source }];

/** The source matters, because kafka-configs and sarama hide a config whose source is the default. */
function describe(name: string, synonyms: ConfigValue[], readOnly: boolean): DescribedConfig {
  const { type = "string", doc, inert } = DEFINITIONS[name]!;
  const { value = null, source = ConfigSource.DEFAULT } = synonyms[0] ?? {};
  const documentation = inert ? "No effect in tidemark." : doc;
  const isSensitive = type === "password";
  return { name, value, source, readOnly, isSensitive, type: TYPES.indexOf(type) + 1, documentation, synonyms };
}

export function describeTopicConfigs(broker: BrokerWith<"metadata" | "settings">, own: Settings): DescribedConfig[] {
  const defaults = topicDefaults(broker.metadata, broker.settings);
  return Object.entries(topicConfigs).map(([name, definition]) => {
    const onBroker = KAFKA_SYNONYMS[name]?.[0] ?? name;
    const synonyms = [
      ...valueFrom(ConfigSource.TOPIC, name, own[name]),
      ...valueFrom(ConfigSource.STATIC_BROKER, onBroker, defaults[name]),
      ...valueFrom(ConfigSource.DEFAULT, onBroker, definition.default),
    ];
    return describe(name, synonyms, false);
  });
}

export function describeBrokerConfigs(broker: ConfigSources): DescribedConfig[] {
  const given = settingsInForce(broker);
  // Leave out the topic configs that have no effect here and that Kafka's brokers know only by another name.
  const names = Object.keys(DEFINITIONS).filter((name) => !(DEFINITIONS[name]!.inert && name in KAFKA_SYNONYMS));
  return names.map((name) => {
    const { default: initial, synonym: { of, unit } = { of: name, unit: 1 } } = DEFINITIONS[name]!;
    const synonyms = [
      ...valueFrom(ConfigSource.STATIC_BROKER, name, inUnits(given[of], unit)),
      ...valueFrom(ConfigSource.DEFAULT, name, initial),
    ];
    return describe(name, synonyms, true);
  });
}

/**
 * Converts milliseconds for a config such as `log.roll.hours`. If the time is no whole number of the unit, that config
 * stays unset and, as in Kafka, the config in milliseconds wins.
 */
function inUnits(value: string | undefined, unit: number): string | number | undefined {
  if (unit === 1 || value === "-1") return value;
  const count = Number(value) / unit;
  return Number.isInteger(count) ? count : undefined;
}

function settingsInForce({ id, dir, settings, metadata }: ConfigSources): Settings {
  const listener = `PLAINTEXT://${formatAddress(metadata.brokers.get(id)!)}`;
  const controllers = pickSettings(controllerConfigs, metadata.cluster.settings);
  // A broker ignores the controller's configs in its own settings. The exceptions are `num.partitions` and
  // `default.replication.factor`, where the broker's value wins.
  const isOwn = (name: string): boolean => !(name in controllerConfigs) || name in brokerConfigs;
  return {
    ...controllers,
    ...filterSettings(settings, isOwn),
    ...pickSettings(topicConfigs, topicDefaults(metadata, settings)),
    "process.roles": "broker",
    "node.id": String(id),
    "broker.id": String(id),
    "log.dir": dir,
    "log.dirs": dir,
    listeners: listener,
    "advertised.listeners": listener,
  };
}
