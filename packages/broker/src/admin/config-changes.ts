import { isInternalTopic, OK, refusal, ResourceType, type Outcome } from "@tidemark/protocol";
import { internalTopic } from "../coordinator/internal-topics.ts";
import { refuseFeature } from "../refuse-feature.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import type { RequestContext } from "../server/handler.ts";
import { controllerTimeout } from "./forwarding.ts";

/** The configs that a request names. A value of null removes the setting. */
type Entries = readonly { readonly name: string; readonly value: string | null }[];

/** Refuses a request that names a config twice. The controller checks the names and the values. */
export function checkEntries(entries: Entries): Outcome | undefined {
  const repeats = new Set(entries.map(({ name }) => name)).size < entries.length;
  return repeats ? refusal("INVALID_REQUEST", "The request names a config twice.") : undefined;
}

/**
 * The settings that a topic starts from when it is created or its settings are replaced. Only internal topics have any.
 */
export function baseSettings(
  broker: BrokerWith<"config" | "metadata">,
  topic: string,
): Readonly<Record<string, string>> {
  return isInternalTopic(topic) ? internalTopic(broker, topic).settings : {};
}

export function alterResource(
  broker: BrokerWith<"emit" | "config" | "metadata" | "forward">,
  context: RequestContext,
  { resourceType, resourceName: name, configs }: { resourceType: number; resourceName: string; configs: Entries },
  options: { replace: boolean; validateOnly: boolean },
): Outcome | Promise<Outcome> {
  // kafka-reassign-partitions --verify removes replication throttles, whether or not it set any.
  const entries = configs.filter(
    (entry) =>
      entry.value !== null || (!entry.name.includes(".throttled.") && !entry.name.includes(".alter.log.dirs.")),
  );
  if (resourceType !== ResourceType.TOPIC) {
    if (entries.length === 0) return OK;
    const message = refuseFeature(broker, context, "dynamic configs outside topics");
    return refusal("INVALID_REQUEST", `${message} Start the broker with --set.`);
  }
  const base = baseSettings(broker, name);
  const given = entries.map((entry) => [
    entry.name,
    entry.value ?? (Object.hasOwn(base, entry.name) ? base[entry.name] : null),
  ]);
  const changes = { ...(options.replace && base), ...Object.fromEntries(given) };
  return (
    checkEntries(entries) ?? broker.forward("alter-topic-config", { name, changes, ...options }, controllerTimeout())
  );
}
