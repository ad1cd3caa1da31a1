import type { TopicConfig } from "@tidemark/metadata";

export const isCompacted = (config: TopicConfig): boolean => config["cleanup.policy"].includes("compact");

/** Whether `retention.ms` and `retention.bytes` apply. */
export const hasRetention = (config: TopicConfig): boolean => config["cleanup.policy"].includes("delete");
