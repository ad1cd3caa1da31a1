import { checkSettings, ConfigError, consumerConfigs, resolveConfig } from "@tidemark/metadata";
import type { ConsumerConfig, SettingsInit } from "@tidemark/metadata";

/** As in Kafka's client, each of these configs belongs to one group protocol, and is refused under the other. */
const ONLY_UNDER = {
  "session.timeout.ms": ["classic", "Leave it out, and set the broker's group.consumer.session.timeout.ms."],
  "heartbeat.interval.ms": ["classic", "Leave it out, and set the broker's group.consumer.heartbeat.interval.ms."],
  "group.remote.assignor": ["consumer", "Leave it out, or set group.protocol=consumer."],
} as const;

/** Throws a `ConfigError` for an unknown name, a bad value, or values that do not go together. */
export function resolveConsumerConfig(init: SettingsInit): ConsumerConfig {
  const settings = checkSettings(consumerConfigs, init);
  const config = resolveConfig(consumerConfigs, settings);
  const protocol = config["group.protocol"];
  for (const [name, [under, wayOut]] of Object.entries(ONLY_UNDER)) {
    if (!settings[name] || under === protocol) continue;
    throw new ConfigError(name, `${name} cannot be set with group.protocol=${protocol}. ${wayOut}`);
  }
  return config;
}

export function checkHeartbeats(config: ConsumerConfig): void {
  if (config["heartbeat.interval.ms"] < config["session.timeout.ms"]) return;
  throw new ConfigError("heartbeat.interval.ms", "heartbeat.interval.ms must be below session.timeout.ms.");
}
