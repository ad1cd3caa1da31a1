import type { Outcome } from "./outcome.ts";

type Pair = readonly [tidemark: Outcome[string], kafka: Outcome[string]];

/** By test name, the facts that differ. docs/kafka-differences.md gives the reason for each. */
export const KNOWN_DIFFERENCES: Record<string, Record<string, Pair>> = {};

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
