import type { Translated } from "../../model.ts";

/** The glossary's terms for settings. Each term's name is its setting's name, by which `termOfSetting` finds it. */
export const SETTING_TERMS = {
  acks: {
    en: [
      "acks",
      "What a producer waits for before it reports success: nothing (0), the leader (1), or the whole ISR (all).",
    ],
    zh: ["acks", "生产者报告成功之前等待谁：不等待（0）、只等 leader（1），或等整个 ISR（all）。"],
  },
  "min-isr": {
    en: ["min.insync.replicas", "The smallest ISR with which a leader still takes acks=all writes."],
    zh: ["min.insync.replicas", "leader 接受 acks=all 写入所需的最小 ISR 大小。"],
  },
  "truncation-policy": {
    en: [
      "replica.truncation.policy",
      "tidemark's switch between today's way of finding where to truncate (leader-epoch) and two flawed older ones.",
    ],
    zh: [
      "replica.truncation.policy",
      "tidemark 特有的配置，用来在现行的截断方式（leader-epoch）和两种有缺陷的旧方式之间切换。",
    ],
  },
  "session-timeout": {
    en: [
      "broker.session.timeout.ms",
      "How many milliseconds the controller waits for a broker's next heartbeat before it fences that broker.",
    ],
    zh: ["broker.session.timeout.ms", "controller 等待 broker 下一次心跳的毫秒数，超过就判定它已下线。"],
  },
  "lag-limit": {
    en: [
      "replica.lag.time.max.ms",
      "How many milliseconds a follower may stay behind. At its next check after that, the leader has it dropped from the ISR.",
    ],
    zh: ["replica.lag.time.max.ms", "follower 最多可以落后多少毫秒。超过之后，leader 会在下一次检查时把它移出 ISR。"],
  },
  "retention-bytes": {
    en: [
      "retention.bytes",
      "The size in bytes beyond which a log's oldest records are deleted, a whole file of them at a time. -1 sets no limit.",
    ],
    zh: ["retention.bytes", "日志超过这么多字节后，最旧的消息会以文件为单位被删除。-1 表示不限制。"],
  },
  "unclean-enable": {
    en: [
      "unclean.leader.election.enable",
      "Whether a replica that may lack committed records can be elected when no safe one is up. If not, the partition stays offline.",
    ],
    zh: [
      "unclean.leader.election.enable",
      "没有安全的副本可选时，是否允许可能缺少已提交消息的副本当选。不允许的话，分区就保持离线。",
    ],
  },
  "elr-enable": {
    en: [
      "eligible.leader.replicas.enable",
      "tidemark's switch between the classic rules of election (false) and those of Kafka 4.1 (true), which keep track of eligible leader replicas.",
    ],
    zh: [
      "eligible.leader.replicas.enable",
      "tidemark 的开关：使用经典的选举规则（false），还是 Kafka 4.1 带 ELR 的规则（true）。",
    ],
  },
  "flush-messages": {
    en: [
      "flush.messages",
      "After how many records a broker forces a log onto its disk. At 1, every write waits for the disk.",
    ],
    zh: ["flush.messages", "每写入多少条消息，broker 就强制刷盘一次。设为 1 时，每次写入都要等磁盘。"],
  },
  "idempotence-enable": {
    en: [
      "enable.idempotence",
      "Whether the producer numbers its batches, so that a leader can recognise a repeat or a gap.",
    ],
    zh: ["enable.idempotence", "生产者是否给批次编号，让 leader 能发现重复或缺漏。"],
  },
  "in-flight": {
    en: [
      "max.in.flight.requests.per.connection",
      "How many requests a producer may have sent to one broker without an answer yet.",
    ],
    zh: ["max.in.flight.requests.per.connection", "生产者发往同一个 broker、尚未收到响应的请求最多可以有几个。"],
  },
  "retry-backoff": {
    en: ["retry.backoff.ms", "How many milliseconds a producer waits before it first retries a write that failed."],
    zh: ["retry.backoff.ms", "写入失败后，生产者等待多少毫秒才第一次重试。"],
  },
  "auto-commit": {
    en: [
      "enable.auto.commit",
      "Whether a consumer commits its offsets by a timer. If not, it commits only when its program says so.",
    ],
    zh: ["enable.auto.commit", "消费者是否定时自动提交位移。不开启的话，只有程序要求时才提交。"],
  },
  "auto-commit-interval": {
    en: ["auto.commit.interval.ms", "The milliseconds between a consumer's commits, if enable.auto.commit is true."],
    zh: ["auto.commit.interval.ms", "enable.auto.commit 为 true 时，两次自动提交之间的毫秒数。"],
  },
  "member-timeout": {
    en: [
      "session.timeout.ms",
      "How many milliseconds a coordinator waits for a member's next heartbeat before it gives that member's partitions to others.",
    ],
    zh: ["session.timeout.ms", "coordinator 等待成员下一次心跳的毫秒数，超过就把它的分区交给其他成员。"],
  },
  "isolation-level": {
    en: [
      "isolation.level",
      "Which records of transactions a consumer gets: all of them (read_uncommitted), or only those of committed transactions (read_committed).",
    ],
    zh: [
      "isolation.level",
      "消费者能读到事务中的哪些消息：全部（read_uncommitted），还是只有已提交事务的（read_committed）。",
    ],
  },
} satisfies Record<string, Translated<[name: string, meaning: string]>>;
