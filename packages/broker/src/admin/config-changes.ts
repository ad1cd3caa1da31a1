import { OFFSETS_TOPIC, OK, refusal, ResourceType, type Outcome } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import { offsetsTopicSettings } from "../groups/offsets-topic.ts";
import { refuseFeature } from "../refuse-feature.ts";
import type { RequestContext } from "../server/handler.ts";
import { controllerTimeout } from "./forwarding.ts";

/** Null removes a setting. */
type Entries = readonly { readonly name: string; readonly value: string | null }[];

/** Refuses what the broker can tell is wrong. The controller checks the names and the values. */
export function checkEntries(broker: Broker, context: RequestContext, entries: Entries): Outcome | undefined {
  if (entries.some(({ name, value }) => name === "cleanup.policy" && /compact/i.test(value ?? ""))) {
    return refusal("INVALID_CONFIG", `${refuseFeature(broker, context, "compaction")} Use cleanup.policy=delete.`);
  }
  const repeats = new Set(entries.map(({ name }) => name)).size < entries.length;
  return repeats ? refusal("INVALID_REQUEST", "The request names a config twice.") : undefined;
}

/** What a topic has when it is created, or when its settings are replaced, unless the client says otherwise. */
export function baseSettings(broker: Broker, topic: string): Readonly<Record<string, string>> {
  return topic === OFFSETS_TOPIC ? offsetsTopicSettings(broker.config) : {};
}

export function alterResource(
  broker: Broker,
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
    checkEntries(broker, context, entries) ??
    broker.forward("alter-topic-config", { name, changes, ...options }, controllerTimeout())
  );
}
