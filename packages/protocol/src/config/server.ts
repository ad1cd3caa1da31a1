import { choice, flag, INT_MAX, integer, LONG_MAX, type Resolved } from "./definition.ts";

const DAY_MS = 86_400_000;

/** Set on a topic, where a change acts at once. Given to the controller or a broker, they are defaults for topics. */
export const topicConfigs = {
  "min.insync.replicas": integer(1, [1, INT_MAX], "An acks=all write is refused while the ISR is smaller than this."),
  "unclean.leader.election.enable": flag(false, "Lets a replica outside the ISR lead when no ISR member can."),
  "replica.lag.time.max.ms": integer(30_000, [10, LONG_MAX], "A follower not caught up for this long leaves the ISR."),
  "replica.truncation.policy": choice(
    ["leader-epoch", "leader-leo", "high-watermark"],
    "Where a follower cuts its log when the leader changes. Kafka has only the first today.",
  ),
  "segment.bytes": integer(2 ** 30, [14, INT_MAX], "A segment rolls before it would pass this size."),
  "segment.ms": integer(7 * DAY_MS, [1, LONG_MAX], "A segment rolls once its records span this long."),
  "index.interval.bytes": integer(4096, [0, INT_MAX], "Bytes of log between entries of the sparse index."),
  "max.message.bytes": integer(1_048_588, [0, INT_MAX], "The largest record batch accepted."),
  "retention.ms": integer(7 * DAY_MS, [-1, LONG_MAX], "Segments older than this are deleted; -1 keeps them."),
  "retention.bytes": integer(-1, [-1, LONG_MAX], "Old segments are deleted while this much remains; -1 keeps them."),
  "flush.messages": integer(LONG_MAX, [1, LONG_MAX], "Records after which an append waits for fsync."),
  "flush.ms": integer(LONG_MAX, [0, LONG_MAX], "Time after which unflushed records are flushed."),
  "message.timestamp.type": choice(
    ["CreateTime", "LogAppendTime"],
    "Whether the producer or the leader sets the time.",
  ),
  "cleanup.policy": choice(["delete"], "tidemark does not compact topics."),
};

const topicCreationConfigs = {
  "default.replication.factor": integer(1, [1, 32_767], "For topics created without a replication factor."),
  "num.partitions": integer(1, [1, INT_MAX], "For topics created without a partition count."),
};

const groupConfigs = {
  "offsets.topic.num.partitions": integer(50, [1, INT_MAX], "Partitions of __consumer_offsets, when it is created."),
  "offsets.topic.replication.factor": integer(
    3,
    [1, 32_767],
    "Its replicas, or one on each broker if there are fewer.",
  ),
  "offsets.topic.segment.bytes": integer(1 << 20, [1024, 64 << 20], "Its segment size. Kafka's default is 100 MiB."),
  "offsets.commit.timeout.ms": integer(5000, [1, INT_MAX], "How long a commit waits for the ISR."),
  "offsets.retention.minutes": integer(10_080, [1, INT_MAX], "Commits that no group uses are kept for this long."),
  "offsets.retention.check.interval.ms": integer(600_000, [1, INT_MAX], "Time between checks for such commits."),
  "offset.metadata.max.bytes": integer(4096, [0, 32_767], "The longest note that a commit may carry."),
  "group.initial.rebalance.delay.ms": integer(3000, [0, INT_MAX], "How long an empty group waits for more members."),
  "group.min.session.timeout.ms": integer(6000, [1, INT_MAX], "The shortest session that a member may ask for."),
  "group.max.session.timeout.ms": integer(1_800_000, [1, INT_MAX], "The longest session that a member may ask for."),
};

export const brokerConfigs = {
  ...topicCreationConfigs,
  ...groupConfigs,
  "auto.create.topics.enable": flag(true, "Creates a topic when a client asks for its metadata."),
  "broker.heartbeat.interval.ms": integer(2000, [1, INT_MAX], "Time between heartbeats to the controller."),
  "replica.fetch.wait.max.ms": integer(500, [1, INT_MAX], "How long a follower's fetch waits for records."),
  "replica.fetch.backoff.ms": integer(1000, [1, INT_MAX], "The longest pause before a follower retries a fetch."),
  "replica.fetch.max.bytes": integer(1 << 20, [1, INT_MAX], "Bytes a follower asks for from each partition."),
  "replica.fetch.response.max.bytes": integer(10 << 20, [1, INT_MAX], "Bytes a follower asks for in one fetch."),
  "replica.socket.timeout.ms": integer(30_000, [1, INT_MAX], "How long past its wait a follower's fetch may take."),
  "replica.high.watermark.checkpoint.interval.ms": integer(5000, [1, INT_MAX], "Time between saves of the HW."),
  "log.retention.check.interval.ms": integer(300_000, [1, INT_MAX], "Time between checks for segments to delete."),
  "producer.id.expiration.ms": integer(DAY_MS, [1, INT_MAX], "A producer silent for this long is forgotten."),
  "fetch.max.bytes": integer(55 << 20, [1024, 128 << 20], "The most that one fetch returns."),
  "socket.request.max.bytes": integer(100 << 20, [1024, 128 << 20], "A larger request closes its connection."),
  "queued.max.request.bytes": integer(256 << 20, [1024, LONG_MAX], "Memory for half-received requests."),
  "max.connections": integer(10_000, [1, INT_MAX], "Further connections are closed at once."),
  "connections.max.idle.ms": integer(600_000, [1, INT_MAX], "An idle connection is closed after this long."),
};

export const controllerConfigs = {
  ...topicCreationConfigs,
  "broker.session.timeout.ms": integer(9000, [10, INT_MAX], "A broker silent for this long is fenced."),
  "auto.leader.rebalance.enable": flag(true, "Hands leadership back to each partition's first replica."),
  "leader.imbalance.check.interval.seconds": integer(300, [1, 2_000_000], "Time between those preferred elections."),
  "eligible.leader.replicas.enable": flag(false, "Follows the rules of Kafka 4.1 and later, not the classic ISR."),
};

/** As in Kafka, one properties file can serve the controller and the brokers: each uses the names that concern it. */
export const serverConfigs = { ...controllerConfigs, ...brokerConfigs, ...topicConfigs };

export type TopicConfig = Resolved<typeof topicConfigs>;
export type BrokerConfig = Resolved<typeof brokerConfigs>;
export type ControllerConfig = Resolved<typeof controllerConfigs>;
