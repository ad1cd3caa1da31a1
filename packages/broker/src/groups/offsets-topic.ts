import type { BrokerConfig, Settings } from "@tidemark/protocol";

/** Retention would delete a quiet group's only commit, so it is off. The coordinator shortens these logs itself. */
export function offsetsTopicSettings(config: BrokerConfig): Settings {
  return {
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "segment.bytes": String(config["offsets.topic.segment.bytes"]),
  };
}
