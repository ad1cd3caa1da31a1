// docs/kafka-differences.md gives the reason for each of these.

type Pair = readonly [tidemark: string, kafka: string];

/** By test name, a fact that a race decides on either side. */
export const UNSTEADY: Record<string, string> = {
  // The last write is refused once, and retried, if it reaches the returning leader before a follower has rejoined.
  "classic matrix whole-isr-dies": "acks-all.min-isr-2.clean errors",
};

export const KNOWN_DEFAULTS: Record<string, Pair> = {
  "server eligible.leader.replicas.enable": ["false", "no such config"],
  "server max.connections": ["10000", "2147483647"],
  "server offsets.topic.segment.bytes": ["1048576", "104857600"],
  "server queued.max.request.bytes": ["268435456", "-1"],
  "topic replica.lag.time.max.ms": ["30000", "no such config"],
  "topic replica.truncation.policy": ["leader-epoch", "no such config"],
  "producer client.id": ["tidemark", ""],
  "producer linger.ms": ["0", "5"],
  "consumer client.id": ["tidemark", ""],
};
