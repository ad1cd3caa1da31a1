import {
  choice,
  flag,
  INT_MAX,
  integer,
  list,
  LONG_MAX,
  ratio,
  type ConfigDefinition,
  type Resolved,
} from "./definition.ts";
import { withInert, withSynonyms } from "./kafka-configs.ts";
import { KAFKA_BROKER_CONFIGS, KAFKA_TOPIC_CONFIGS } from "./kafka-table.ts";

const ASSIGNORS = list(["uniform", "range"], "Assignors for group.protocol=consumer. The first is the default.");
const ASSIGNOR_CLASS = /org\.apache\.kafka\.coordinator\.group\.assignor\.(\w+)Assignor/g;

const DAY_MS = 86_400_000;

/** On Kafka, -1 means no limit. Here it gives the default limit. */
function limit(definition: ConfigDefinition<number>): ConfigDefinition<number> {
  return { ...definition, parse: (text) => (text === "-1" ? definition.default : definition.parse(text)) };
}

function gzipLevel(doc: string): ConfigDefinition<number> {
  const { parse, ...definition } = integer(-1, [-1, 9], doc);
  return { ...definition, expects: "-1, or 1 to 9", parse: (text) => parse(text) || undefined };
}

/** A change to a topic's config acts at once. Given to the controller or a broker, these are defaults for topics. */
export const topicConfigs = withInert(KAFKA_TOPIC_CONFIGS, {
  "min.insync.replicas": integer(1, [1, INT_MAX], "An acks=all write is refused while the ISR is smaller than this."),
  "unclean.leader.election.enable": flag(false, "Lets a replica outside the ISR lead when no ISR member can."),
  "replica.lag.time.max.ms": integer(30_000, [10, LONG_MAX], "A follower not caught up for this long leaves the ISR."),
  "replica.truncation.policy": choice(
    ["leader-epoch", "leader-leo", "high-watermark"],
    "Where a follower cuts its log when the leader changes. Kafka has only the first today.",
  ),
  "segment.bytes": integer(2 ** 30, [14, INT_MAX], "A segment rolls before it would pass this size."),
  "segment.ms": integer(7 * DAY_MS, [1, LONG_MAX], "A segment rolls once its records span this long."),
  "segment.jitter.ms": integer(0, [0, LONG_MAX], "Each segment rolls sooner, by a random time up to this."),
  "segment.index.bytes": integer(
    10 << 20,
    [4, INT_MAX],
    "A segment rolls when its index is full, at 12 bytes an entry.",
  ),
  "index.interval.bytes": integer(4096, [0, INT_MAX], "Bytes of log between entries of the sparse index."),
  "max.message.bytes": integer(1_048_588, [0, INT_MAX], "The largest record batch accepted, as sent and as stored."),
  "compression.type": choice(
    ["producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"],
    "The codec in which the leader stores batches, unless it keeps the producer's.",
  ),
  "compression.gzip.level": gzipLevel("The level at which the leader compresses with gzip."),
  "compression.zstd.level": integer(3, [-131_072, 22], "The level at which the leader compresses with zstd."),
  "retention.ms": integer(7 * DAY_MS, [-1, LONG_MAX], "Segments older than this are deleted; -1 keeps them."),
  "retention.bytes": integer(-1, [-1, LONG_MAX], "Old segments are deleted while this much remains; -1 keeps them."),
  "flush.messages": integer(LONG_MAX, [1, LONG_MAX], "Records after which an append waits for fsync."),
  "flush.ms": integer(
    LONG_MAX,
    [0, LONG_MAX],
    "A log not flushed for this long is flushed at the scheduler's next check.",
  ),
  "message.timestamp.type": choice(
    ["CreateTime", "LogAppendTime"],
    "Whether the producer or the leader sets the time.",
  ),
  "message.timestamp.after.max.ms": integer(
    LONG_MAX,
    [0, LONG_MAX],
    "How far ahead of the leader's clock a producer's timestamp may be.",
  ),
  "cleanup.policy": list(
    ["delete", "compact"],
    "Whether retention deletes old segments, and whether keys are compacted.",
  ),
  "delete.retention.ms": integer(DAY_MS, [0, LONG_MAX], "How long a tombstone stays after compaction first meets it."),
  "min.cleanable.dirty.ratio": ratio(
    0.5,
    "Compaction starts once more than this share of a log has not been compacted.",
  ),
  "min.compaction.lag.ms": integer(0, [0, LONG_MAX], "A segment with a record younger than this is not compacted."),
  "max.compaction.lag.ms": integer(LONG_MAX, [1, LONG_MAX], "A record this old starts compaction, whatever the ratio."),
});

const topicCreationConfigs = {
  "default.replication.factor": integer(1, [1, 32_767], "For topics created without a replication factor."),
  "num.partitions": integer(1, [1, INT_MAX], "For topics created without a partition count."),
};

const groupConfigs = {
  "offsets.topic.num.partitions": integer(50, [1, INT_MAX], "Partitions of __consumer_offsets, when it is created."),
  "offsets.topic.replication.factor": integer(
    3,
    [1, 32_767],
    "Replicas of __consumer_offsets. With fewer brokers, each has one.",
  ),
  "offsets.topic.segment.bytes": integer(
    1 << 20,
    [1024, INT_MAX],
    "The segment size of __consumer_offsets. Kafka's default is 100 MiB.",
  ),
  "offsets.commit.timeout.ms": integer(5000, [1, INT_MAX], "How long a commit waits for the ISR."),
  "offsets.retention.minutes": integer(10_080, [1, INT_MAX], "Commits that no group uses are kept for this long."),
  "offsets.retention.check.interval.ms": integer(600_000, [1, LONG_MAX], "Time between checks for expired commits."),
  "offset.metadata.max.bytes": integer(4096, [0, 32_767], "The longest note that a commit may carry."),
  "group.initial.rebalance.delay.ms": integer(3000, [0, INT_MAX], "How long an empty group waits for more members."),
  "group.min.session.timeout.ms": integer(6000, [1, INT_MAX], "The shortest session that a member may ask for."),
  "group.max.session.timeout.ms": integer(1_800_000, [1, INT_MAX], "The longest session that a member may ask for."),
  "group.consumer.session.timeout.ms": integer(
    45_000,
    [1, INT_MAX],
    "Under group.protocol=consumer, a member silent for this long is removed.",
  ),
  "group.consumer.heartbeat.interval.ms": integer(
    5000,
    [1, INT_MAX],
    "Under group.protocol=consumer, the time between heartbeats.",
  ),
  "group.consumer.assignment.interval.ms": integer(
    1000,
    [0, INT_MAX],
    "Under group.protocol=consumer, the least time between two target assignments.",
  ),
  "group.consumer.assignors": {
    ...ASSIGNORS,
    default: "uniform,range",
    // Kafka also takes an assignor's class, and 3.5's default is empty.
    parse: (given: string) => ASSIGNORS.parse(given.replace(ASSIGNOR_CLASS, "$1").trim() || "uniform,range"),
  },
  "group.consumer.max.size": integer(
    INT_MAX,
    [1, INT_MAX],
    "Under group.protocol=consumer, the most members of a group.",
  ),
};

const transactionConfigs = {
  "transaction.version": integer(1, [0, 2], "At 2, clients that can do so take a new epoch for each transaction."),
  "transaction.partition.verification.enable": flag(true, "A leader asks the coordinator before a transaction opens."),
  "transaction.max.timeout.ms": integer(900_000, [1, INT_MAX], "The longest time-out that a producer may ask for."),
  "transaction.abort.timed.out.transaction.cleanup.interval.ms": integer(
    10_000,
    [1, INT_MAX],
    "Time between checks for transactions past their time-out.",
  ),
  "transactional.id.expiration.ms": integer(
    7 * DAY_MS,
    [1, INT_MAX],
    "A transactional id unused for this long is forgotten.",
  ),
  "transaction.remove.expired.transaction.cleanup.interval.ms": integer(
    3_600_000,
    [1, INT_MAX],
    "Time between checks for expired transactional ids.",
  ),
  "transaction.state.log.num.partitions": integer(50, [1, INT_MAX], "Partitions of __transaction_state, when created."),
  "transaction.state.log.replication.factor": integer(
    3,
    [1, 32_767],
    "Replicas of __transaction_state. With fewer brokers, each has one.",
  ),
  "transaction.state.log.min.isr": integer(
    2,
    [1, INT_MAX],
    "The min.insync.replicas of __transaction_state. It is one lower for each replica that the topic lacks.",
  ),
  "transaction.state.log.segment.bytes": integer(
    1 << 20,
    [1024, INT_MAX],
    "The segment size of __transaction_state. Kafka's default is 100 MiB.",
  ),
  "add.partitions.to.txn.retry.backoff.ms": integer(20, [1, INT_MAX], "A leader's pause when the coordinator is busy."),
  "add.partitions.to.txn.retry.backoff.max.ms": integer(
    100,
    [0, INT_MAX],
    "How long a leader retries a busy coordinator, at transaction.version=2.",
  ),
};

export const brokerConfigs = {
  ...topicCreationConfigs,
  ...groupConfigs,
  ...transactionConfigs,
  "auto.create.topics.enable": flag(true, "Creates a topic when a client asks for its metadata."),
  "broker.rack": {
    default: null,
    doc: "The rack or zone that the broker is in. A new partition's replicas are spread over racks.",
    expects: "a name of at most 255 characters",
    parse: (text) => (text.length <= 255 ? text : undefined),
  } as ConfigDefinition<string | null>,
  "broker.heartbeat.interval.ms": integer(2000, [1, INT_MAX], "Time between heartbeats to the controller."),
  "replica.fetch.wait.max.ms": integer(500, [1, INT_MAX], "How long a follower's fetch waits for records."),
  "replica.fetch.backoff.ms": integer(1000, [1, INT_MAX], "The longest pause before a follower retries a fetch."),
  "replica.fetch.max.bytes": integer(1 << 20, [1, INT_MAX], "Bytes a follower asks for from each partition."),
  "replica.fetch.response.max.bytes": integer(10 << 20, [1, INT_MAX], "Bytes a follower asks for in one fetch."),
  "replica.socket.timeout.ms": integer(30_000, [1, INT_MAX], "How long past its wait a follower's fetch may take."),
  "replica.high.watermark.checkpoint.interval.ms": integer(
    5000,
    [1, INT_MAX],
    "Time between saves of the high watermarks.",
  ),
  "log.retention.check.interval.ms": integer(
    300_000,
    [1, LONG_MAX],
    "Time between checks for segments to delete, in logs that are not compacted.",
  ),
  "log.flush.scheduler.interval.ms": integer(
    LONG_MAX,
    [1, LONG_MAX],
    "Time between checks of flush.ms, which does nothing without it. It is also the default of flush.ms.",
  ),
  "log.cleaner.backoff.ms": integer(
    15_000,
    [0, LONG_MAX],
    "Time between checks for logs to compact, and for their segments to delete.",
  ),
  "log.cleaner.dedupe.buffer.size": integer(128 << 20, [1, LONG_MAX], "Memory for keys. More keys take more passes."),
  "producer.id.expiration.ms": integer(DAY_MS, [1, INT_MAX], "A producer silent for this long is forgotten."),
  "producer.id.expiration.check.interval.ms": integer(
    600_000,
    [1, INT_MAX],
    "Time between checks for expired producers.",
  ),
  "fetch.max.bytes": integer(55 << 20, [1024, 128 << 20], "The most that one fetch returns."),
  "socket.request.max.bytes": integer(100 << 20, [1024, 128 << 20], "A larger request closes its connection."),
  "queued.max.request.bytes": limit(
    integer(256 << 20, [1024, LONG_MAX], "Memory for half-received requests. -1 means the default."),
  ),
  "max.connections": integer(10_000, [1, INT_MAX], "Further connections are closed at once."),
  "connections.max.idle.ms": integer(
    600_000,
    [-1, LONG_MAX],
    "An idle connection is closed after this long; -1 keeps it.",
  ),
};

export const controllerConfigs = {
  ...topicCreationConfigs,
  "broker.session.timeout.ms": integer(9000, [10, INT_MAX], "A broker silent for this long is fenced."),
  "auto.leader.rebalance.enable": flag(true, "Hands leadership back to each partition's first replica."),
  "leader.imbalance.check.interval.seconds": integer(
    300,
    [1, 2_000_000],
    "Time between checks for partitions that their first replica does not lead.",
  ),
  "delete.topic.enable": flag(true, "Lets clients delete topics."),
  "eligible.leader.replicas.enable": flag(false, "Follows the rules of Kafka 4.1 and later, not the classic ISR."),
};

/** As in Kafka, one properties file can serve the controller and the brokers: each uses the names that concern it. */
export const serverConfigs = withInert(
  KAFKA_BROKER_CONFIGS,
  withSynonyms({ ...controllerConfigs, ...brokerConfigs, ...topicConfigs }),
);

export type TopicConfig = Resolved<typeof topicConfigs>;
export type BrokerConfig = Resolved<typeof brokerConfigs>;
export type ControllerConfig = Resolved<typeof controllerConfigs>;
