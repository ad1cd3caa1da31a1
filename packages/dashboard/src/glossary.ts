import type { Translated } from "./model.ts";

/** Each term's name, and its meaning in one sentence, in the order in which a learner meets them. */
export const GLOSSARY = {
  record: {
    en: ["record", "One message: a value, and perhaps a key."],
    zh: ["消息（record）", "一条数据，由 value 和可选的 key 组成。"],
  },
  topic: {
    en: ["topic", "A named stream of records, split into partitions."],
    zh: ["topic（主题）", "一个有名字的消息流，由若干分区组成。"],
  },
  partition: {
    en: ["partition", "One ordered log of a topic, and the unit that Kafka copies."],
    zh: ["分区（partition）", "topic 中的一份有序日志，也是 Kafka 复制的单位。"],
  },
  offset: {
    en: ["offset", "A record's place in its partition, counted from 0."],
    zh: ["offset（位移）", "消息在分区中的位置，从 0 开始编号。"],
  },
  leo: {
    en: ["LEO", "The log end offset: the offset that a replica will write next, one past its last record."],
    zh: ["LEO", "日志末端位移：副本下一条消息将写入的 offset，即最后一条消息的 offset 加 1。"],
  },
  broker: {
    en: ["broker", "A Kafka server, which stores replicas and answers clients."],
    zh: ["broker", "一台 Kafka 服务器，负责保存副本并响应客户端。"],
  },
  producer: { en: ["producer", "A program that writes records."], zh: ["生产者（producer）", "写入消息的程序。"] },
  consumer: {
    en: ["consumer", "A program that reads records, in order."],
    zh: ["消费者（consumer）", "按顺序读取消息的程序。"],
  },
  replica: {
    en: ["replica", "One broker's copy of a partition."],
    zh: ["副本（replica）", "分区在某个 broker 上的一份拷贝。"],
  },
  leader: {
    en: ["leader", "The replica that takes every write to a partition and gives it its offset."],
    zh: ["leader", "分区中接收所有写入并分配 offset 的那个副本。"],
  },
  follower: {
    en: ["follower", "A replica that copies the leader by fetching from it."],
    zh: ["follower", "通过向 leader 拉取（fetch）来复制消息的副本。"],
  },
  ar: {
    en: ["AR", "The assigned replicas: all that should hold the partition, whether in sync or not."],
    zh: ["AR", "分配给分区的全部副本，无论是否同步：AR = ISR + OSR。"],
  },
  isr: {
    en: [
      "ISR",
      "The in-sync replicas: the leader and the followers that keep up, which acks=all waits for and which may be elected.",
    ],
    zh: ["ISR", "同步副本集合：leader 加上跟得上的 follower；acks=all 等待的是它们，新 leader 也从中选出。"],
  },
  osr: {
    en: ["OSR", "The out-of-sync replicas: those that died or fell behind, and that nobody waits for."],
    zh: ["OSR", "非同步副本集合：宕机或落后的副本，写入不再等待它们。"],
  },
  elr: {
    en: [
      "ELR",
      "An eligible leader replica: outside the ISR, yet known to hold every committed record, so Kafka 4.1 may elect it.",
    ],
    zh: ["ELR", "候选 leader 副本：虽不在 ISR 中，但确定拥有全部已提交消息，Kafka 4.1 可以选它当 leader。"],
  },
  controller: {
    en: ["controller", "The process that tracks which brokers are alive, stores each ISR and elects leaders."],
    zh: ["controller（控制器）", "跟踪 broker 存活状态、保存 ISR 并选举 leader 的进程。"],
  },
  fenced: {
    en: ["fenced", "Counted as dead by the controller, because its heartbeats stopped for broker.session.timeout.ms."],
    zh: ["fenced（被隔离）", "心跳中断超过 broker.session.timeout.ms，被 controller 判定为已下线。"],
  },
  hw: {
    en: ["high watermark", "The smallest LEO in the ISR, below which consumers may read."],
    zh: ["高水位（HW）", "ISR 中最小的 LEO，消费者只能读到它之前的消息。"],
  },
  committed: {
    en: ["committed", "Below the high watermark: the whole ISR has it, and consumers can read it."],
    zh: ["已提交", "位于高水位之前：ISR 中的副本都有它，消费者可以读到。"],
  },
  uncommitted: {
    en: ["uncommitted", "Stored, but not yet below the high watermark, so no consumer can read it."],
    zh: ["未提交", "已写入日志，但高水位尚未越过它，消费者读不到。"],
  },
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
  "under-replicated": {
    en: ["under-replicated", "The ISR lacks at least one of the partition's replicas."],
    zh: ["副本不足", "分区至少有一个副本不在 ISR 中。"],
  },
  lag: {
    en: [
      "replica lag",
      "How long a follower has gone without reaching the leader's LEO; past replica.lag.time.max.ms it leaves the ISR.",
    ],
    zh: ["副本滞后（lag）", "follower 有多久没追上 leader 的 LEO；超过 replica.lag.time.max.ms 就会被移出 ISR。"],
  },
  failover: {
    en: ["failover", "The election of a new leader after the old one is lost."],
    zh: ["故障转移（failover）", "旧 leader 失效后选出新 leader 的过程。"],
  },
  offline: {
    en: ["offline", "Without a leader, so that nothing can be written or read."],
    zh: ["离线", "分区没有 leader，既不能写也不能读。"],
  },
  epoch: {
    en: [
      "leader epoch",
      "A number that rises with each change of leader and is stamped on every record: e0, e1 and so on.",
    ],
    zh: ["leader epoch", "每换一次 leader 就递增的编号，写在每条消息上，图中记作 e0、e1。"],
  },
  "stale-leader": {
    en: ["stale leader", "A broker that has been replaced as leader, and has not heard."],
    zh: ["过期 leader", "已被取代，却还以为自己是 leader 的 broker。"],
  },
  diverged: {
    en: ["diverged", "Held by this replica, while the leader has another record at that offset, or none."],
    zh: ["分叉", "这个副本有这条消息，而 leader 在同一 offset 上是另一条消息，或者没有。"],
  },
  truncated: {
    en: ["truncation", "A follower's deleting the end of its log, to agree with its leader."],
    zh: ["日志截断", "follower 删除自己日志的末尾，以便与 leader 保持一致。"],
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
  unclean: {
    en: ["unclean election", "Electing a leader from outside the ISR, which gives up every record that it lacks."],
    zh: ["unclean 选举", "从 ISR 之外选出 leader，它缺少的消息将全部丢失。"],
  },
  flush: {
    en: ["flush", "Forcing records from memory onto the disk, which Kafka by default does not wait for."],
    zh: ["刷盘（flush）", "把内存中的消息强制写到磁盘；Kafka 默认不等待刷盘。"],
  },
  retention: {
    en: ["retention", "The deleting of a log's oldest records, by age or by size."],
    zh: ["日志保留（retention）", "按时间或大小删除日志中最旧的消息。"],
  },
  idempotence: {
    en: [
      "idempotence",
      "The producer numbers its batches, so that a leader can drop a repeat and refuse one that is out of turn.",
    ],
    zh: ["幂等性", "生产者给每个批次编上序列号，leader 据此丢弃重复批次、拒绝乱序批次。"],
  },
  group: {
    en: ["consumer group", "Consumers that share a topic's partitions, each partition going to one member."],
    zh: ["消费者组", "共同消费一个 topic 的一组消费者，每个分区只分给一个成员。"],
  },
  coordinator: {
    en: ["coordinator", "The broker that keeps a group's members and its committed offsets."],
    zh: ["coordinator（协调者）", "管理消费者组成员及其已提交位移的 broker。"],
  },
  commit: {
    en: ["committed offset", "A group's bookmark in a partition: where the next member starts to read."],
    zh: ["已提交位移", "消费者组在分区中的书签：接手的成员从这里开始读。"],
  },
  rebalance: {
    en: ["rebalance", "The sharing out of a group's partitions after a member comes or goes."],
    zh: ["rebalance（重平衡）", "成员加入或离开后，消费者组重新分配分区的过程。"],
  },
  "group-protocol": {
    en: [
      "group protocol",
      "How a group rebalances. Under classic, every member stops. Under consumer, only the partitions that move do.",
    ],
    zh: ["消费者组协议", "消费者组重平衡的方式：classic 让所有成员都停下，consumer 只停下要转移的分区。"],
  },
  "group-lag": {
    en: ["group lag", "How many records lie between a group's committed offset and the high watermark."],
    zh: ["消费积压", "消费者组的已提交位移与高水位之间相差的消息数。"],
  },
  transaction: {
    en: ["transaction", "Writes, and perhaps a group's commit, that take effect together or not at all."],
    zh: ["事务", "一组写入（可以包含位移提交），要么全部生效，要么全部不生效。"],
  },
  sent: { en: ["sent", "Records given to the producer."], zh: ["已发送", "交给生产者的消息。"] },
  acked: {
    en: ["acked", "Acknowledged: the producer reported success."],
    zh: ["已确认", "生产者报告写入成功的消息。"],
  },
  refused: {
    en: ["refused", "The producer reported a failure, and the record was certainly not written."],
    zh: ["被拒绝", "生产者报告失败，且消息确定没有写入。"],
  },
  unknown: {
    en: ["unknown", "The producer reported a failure, and cannot tell whether the record was written."],
    zh: ["结果未知", "生产者报告失败，但无法确定消息是否已写入。"],
  },
  lost: {
    en: ["lost", "Acknowledged, and not in the log that survives."],
    zh: ["丢失", "已被确认，却不在最终留存的日志中。"],
  },
  duplicated: {
    en: ["duplicated", "An extra copy of a record that the log holds already."],
    zh: ["重复", "日志中已有的消息又多存了一份。"],
  },
  reordered: {
    en: ["reordered", "Stored ahead of a record that the same producer sent earlier."],
    zh: ["乱序", "排在了同一生产者更早发送的消息之前。"],
  },
  "read-twice": {
    en: ["read twice", "Stored once, and handed to a consumer group more than once."],
    zh: ["重复消费", "只存了一份，却被消费者组读了不止一次。"],
  },
  skipped: {
    en: ["skipped", "Stored, and never handed to the consumer group."],
    zh: ["漏消费", "已经写入，消费者组却从未读到。"],
  },
  missed: {
    en: ["missed", "Stored, and never turned into output by the app that reads it."],
    zh: ["漏处理", "已经写入，读取它的应用却没有产生对应的输出。"],
  },
  "handled-twice": {
    en: ["handled twice", "Stored once, and turned into output more than once by an app."],
    zh: ["重复处理", "只存了一份，应用却为它产生了不止一次输出。"],
  },
  marker: {
    en: ["marker", "A record from the coordinator. It commits or aborts what its producer has open in this partition."],
    zh: ["事务标记（marker）", "由 coordinator 写入，提交或中止该生产者在这个分区里未结束的消息。"],
  },
  open: {
    en: ["open transaction", "Its records are stored, and no marker follows them yet."],
    zh: ["未结束的事务", "消息已经写入，后面还没有事务标记。"],
  },
  aborted: {
    en: ["aborted", "It stays in the log, and a read_committed consumer leaves it out."],
    zh: ["已中止", "消息仍在日志里，read_committed 消费者会跳过它。"],
  },
  "aborted-read": {
    en: ["read though aborted", "A consumer was given it, although its transaction was aborted."],
    zh: ["已中止却被读到", "它所在的事务已中止，消费者却读到了它。"],
  },
  lso: {
    en: [
      "LSO",
      "The last stable offset: where the first open transaction begins. A read_committed consumer stops there.",
    ],
    zh: ["LSO", "最后稳定位移：第一个未结束事务的起点，read_committed 消费者只能读到这里。"],
  },
} satisfies Record<string, Translated<[name: string, meaning: string]>>;

export type TermId = keyof typeof GLOSSARY;
