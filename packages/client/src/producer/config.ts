import { checkSettings, ConfigError, producerConfigs, resolveConfig } from "@tidemark/metadata";
import type { ProducerConfig, SettingsInit } from "@tidemark/metadata";

/** A broker remembers this many batches of each producer, so a retry of an older one would not be recognised. */
export const DEDUPLICATION_WINDOW = 5;

function conflictWithIdempotence(config: ProducerConfig): string | undefined {
  if (config.acks !== "all") return "acks=all";
  if (config.retries === 0) return "retries above 0";
  if (config["max.in.flight.requests.per.connection"] <= DEDUPLICATION_WINDOW) return undefined;
  return `max.in.flight.requests.per.connection of at most ${DEDUPLICATION_WINDOW}`;
}

/**
 * Returns the config that is in force. As in Kafka, a default gives way to a setting that conflicts with it, and two
 * settings that conflict are an error.
 */
export function resolveProducerConfig(settings: SettingsInit): ProducerConfig {
  const given = checkSettings(producerConfigs, settings);
  const config = resolveConfig(producerConfigs, given);

  const conflict = conflictWithIdempotence(config);
  if (conflict !== undefined && given["enable.idempotence"] === "true") {
    throw new ConfigError("enable.idempotence", `enable.idempotence=true needs ${conflict}. Change one of the two.`);
  }
  if (config["transactional.id"] !== "" && (conflict !== undefined || !config["enable.idempotence"])) {
    const needs = conflict ?? "enable.idempotence=true";
    throw new ConfigError("transactional.id", `transactional.id needs ${needs}. Change one of the two.`);
  }
  const oneAttemptMs = config["linger.ms"] + config["request.timeout.ms"];
  if (config["delivery.timeout.ms"] < oneAttemptMs && given["delivery.timeout.ms"] !== undefined) {
    const message = `delivery.timeout.ms must be at least linger.ms + request.timeout.ms, which is ${oneAttemptMs}.`;
    throw new ConfigError("delivery.timeout.ms", message);
  }
  return {
    ...config,
    "enable.idempotence": config["enable.idempotence"] && conflict === undefined,
    "delivery.timeout.ms": Math.max(config["delivery.timeout.ms"], oneAttemptMs),
  };
}
