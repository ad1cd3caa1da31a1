import { CODECS, GROUP_PROTOCOLS } from "@tidemark/protocol";
import { choice, flag, INT_MAX, integer, LONG_MAX, text } from "./definition.ts";
import type { ConfigDefinition, Resolved } from "./definition.ts";

export type Acks = "0" | "1" | "all";

function acks(doc: string): ConfigDefinition<Acks> {
  const definition = choice(["all", "1", "0"], doc);
  return { ...definition, parse: (value) => definition.parse(value === "-1" ? "all" : value) };
}

export const connectionConfigs = {
  "client.id": text("tidemark", "The name that the client gives in each request."),
  "request.timeout.ms": integer(30_000, [1, INT_MAX], "How long to wait for one answer."),
  "retry.backoff.ms": integer(100, [0, INT_MAX], "The pause before a retry."),
  "metadata.max.age.ms": integer(
    300_000,
    [0, LONG_MAX],
    "The age at which metadata is fetched again without an error.",
  ),
};

export const producerConfigs = {
  ...connectionConfigs,
  acks: acks("Who must hold a write before it succeeds: the whole ISR, the leader, or nobody."),
  "enable.idempotence": flag(true, "Numbers each batch, so that a retry neither doubles nor reorders it."),
  retries: integer(INT_MAX, [0, INT_MAX], "How often a batch is sent again after a retriable error."),
  "max.in.flight.requests.per.connection": integer(5, [1, INT_MAX], "Requests sent before the first is answered."),
  "delivery.timeout.ms": integer(120_000, [1, INT_MAX], "The time after which a record fails, retries included."),
  "compression.type": choice(CODECS, "The codec for each batch's records."),
  "linger.ms": integer(0, [0, INT_MAX], "How long a batch waits for more records."),
  "batch.size": integer(16_384, [0, INT_MAX], "The size at which a batch is full."),
  "buffer.memory": integer(32 << 20, [1, LONG_MAX], "Bytes of records that may wait for an answer."),
  "max.block.ms": integer(60_000, [0, INT_MAX], "How long a send waits for metadata or buffer space."),
  "max.request.size": integer(1 << 20, [1, INT_MAX], "The largest request, and so the largest record."),
  "transactional.id": text("", "Makes the producer write in transactions, and fences any earlier one with this id."),
  "transaction.timeout.ms": integer(60_000, [1, INT_MAX], "The coordinator aborts a transaction open for this long."),
};

export type ProducerConfig = Resolved<typeof producerConfigs>;

export const adminConfigs = {
  ...connectionConfigs,
  "default.api.timeout.ms": integer(60_000, [0, INT_MAX], "The time after which a call fails, retries included."),
};

export const consumerConfigs = {
  ...adminConfigs,
  "group.id": text("", "The group that shares the partitions and keeps the offsets."),
  "group.protocol": choice(GROUP_PROTOCOLS, "Whether a rebalance stops every partition, or only those that move."),
  "group.remote.assignor": text("", "With group.protocol=consumer, the coordinator's assignor: uniform or range."),
  "auto.offset.reset": choice(["latest", "earliest", "none"], "Where to start without a usable offset."),
  "isolation.level": choice(
    ["read_uncommitted", "read_committed"],
    "Whether the records of open and aborted transactions are read.",
  ),
  "enable.auto.commit": flag(true, "In a group, commits what was handed out before the latest call for more."),
  "auto.commit.interval.ms": integer(5000, [0, INT_MAX], "The time between automatic commits."),
  "session.timeout.ms": integer(45_000, [1, INT_MAX], "The silence after which a classic group drops a member."),
  "heartbeat.interval.ms": integer(3000, [1, INT_MAX], "The time between a classic member's heartbeats."),
  "max.poll.interval.ms": integer(300_000, [1, INT_MAX], "A member that asks for no records for this long leaves."),
  "max.poll.records": integer(500, [1, INT_MAX], "The most records that one poll returns."),
  "fetch.min.bytes": integer(1, [0, INT_MAX], "A fetch waits until the leader has this much."),
  "fetch.max.wait.ms": integer(500, [0, INT_MAX], "How long a fetch waits for fetch.min.bytes."),
  "fetch.max.bytes": integer(50 << 20, [0, 200 << 20], "The most that one fetch returns."),
  "max.partition.fetch.bytes": integer(1 << 20, [0, INT_MAX], "The most that one fetch returns for a partition."),
  "allow.auto.create.topics": flag(true, "Lets a broker create a topic that the consumer names."),
};

export type ConsumerConfig = Resolved<typeof consumerConfigs>;
