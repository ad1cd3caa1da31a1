import type { MetadataImage, Settings } from "@tidemark/metadata";

/** The defaults of every topic's configs on one broker. The broker's own settings win over the controller's. */
export function topicDefaults({ cluster, elrEnabled }: MetadataImage, own: Settings): Settings {
  const checkMs = own["log.flush.scheduler.interval.ms"];
  const defaults: Record<string, string> = { ...(checkMs && { "flush.ms": checkMs }), ...cluster.settings, ...own };
  // The controller chooses eligible leader replicas by its own min ISR, so as in Kafka no broker may use another.
  if (elrEnabled) defaults["min.insync.replicas"] = cluster.settings["min.insync.replicas"] ?? "1";
  return defaults;
}
