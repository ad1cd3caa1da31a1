// The known differences between tidemark and Apache Kafka. docs/kafka-differences.md gives the reason for each.

type Pair = readonly [tidemark: string, kafka: string];

/** For each test name, a fact that is not compared, since a race decides it. */
export const UNSTEADY: Record<string, string> = {
  // The last write is refused once, and retried, if it reaches the returning leader before a follower has rejoined.
  "classic matrix whole-isr-dies": "acks-all.min-isr-2.clean errors",
  // Kafka answers a change of config before the leader has it, so the next write may be refused once, and retried.
  "classic min-isr-lowered": "drill errors",
  "current min-isr-lowered": "drill errors",
};

/** For each test name, an `until` that must time out on both systems. Any other time-out fails its test. */
export const WAITS_IN_VAIN: Record<string, string> = {
  // Below min.insync.replicas the high watermark stands still, so the acks=1 record cannot be read.
  "current min-isr": '{"read":4}',
  // The late request is refused, so nothing is appended.
  "current hanging-transaction contrast": '{"hw":3}',
  "current late-end-txn contrast": '{"topic":"debits","hw":4}',
  // A follower that truncates by leader epoch finds nothing to truncate.
  "current stale-high-watermark": '{"truncated":3}',
  "classic stale-high-watermark": '{"truncated":3}',
};

export const KNOWN_DEFAULTS: Record<string, Pair> = {
  "server eligible.leader.replicas.enable": ["false", "no such config"],
  "server max.connections": ["10000", "2147483647"],
  "server offsets.topic.segment.bytes": ["1048576", "104857600"],
  "server transaction.state.log.segment.bytes": ["1048576", "104857600"],
  "server queued.max.request.bytes": ["268435456", "-1"],
  "server transaction.version": ["1", "no such config"],
  "topic message.timestamp.after.max.ms": ["9223372036854775807", "3600000"],
  "topic replica.lag.time.max.ms": ["30000", "no such config"],
  "topic replica.truncation.policy": ["leader-epoch", "no such config"],
  "producer client.id": ["tidemark", ""],
  "producer linger.ms": ["0", "5"],
  "consumer client.id": ["tidemark", ""],
};
