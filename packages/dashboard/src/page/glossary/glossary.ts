import type { Translated } from "../../model.ts";
import { SETTING_TERMS } from "./setting-terms.ts";

/** The terms that the page explains, each with its name and its meaning in both languages. */
export const GLOSSARY = {
  ...SETTING_TERMS,
  record: {
    en: ["record", "One message: a value, and perhaps a key."],
    zh: ["消息（record）", "一条数据，由 value 和可选的 key 组成。"],
  },
  topic: {
    en: ["topic", "A named stream of records, split into partitions."],
    zh: ["topic（主题）", "一个有名字的消息流，由若干分区组成。"],
  },
  log: {
    en: ["log", "A list of records that grows only at its end. Each replica of a partition is one."],
    zh: ["日志（log）", "只在末尾追加的消息序列。分区的每个副本都是一份日志。"],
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
  cluster: {
    en: ["cluster", "The brokers that work together, and their controller."],
    zh: ["集群（cluster）", "协同工作的一组 broker，以及它们的 controller。"],
  },
  producer: { en: ["producer", "A program that writes records."], zh: ["生产者（producer）", "写入消息的程序。"] },
  batch: {
    en: ["batch", "Records for one partition that a producer sends together, and that are stored together."],
    zh: ["批次（batch）", "生产者一起发往同一个分区、并被一起保存的若干条消息。"],
  },
  consumer: {
    en: ["consumer", "A program that reads records, each partition's in order."],
    zh: ["消费者（consumer）", "读取消息的程序，在每个分区内按顺序读。"],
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
  fetch: {
    en: ["fetch", "A request for the records from some offset on. Followers and consumers both read by fetching."],
    zh: ["fetch（拉取）", "索取从某个 offset 起的消息的请求。follower 和消费者都靠它来读取。"],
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
      "An eligible leader replica: outside the ISR, yet known to have stored every committed record, so Kafka 4.1 may elect it.",
    ],
    zh: ["ELR", "候选 leader 副本：虽不在 ISR 中，但确定存下过全部已提交消息，Kafka 4.1 可以选它当 leader。"],
  },
  controller: {
    en: ["controller", "The process that tracks which brokers are alive, stores each ISR and elects leaders."],
    zh: ["controller（控制器）", "跟踪 broker 存活状态、保存 ISR 并选举 leader 的进程。"],
  },
  heartbeat: {
    en: [
      "heartbeat",
      "A small request that says its sender is alive. A broker sends it to the controller, and a group's member to its coordinator.",
    ],
    zh: ["心跳（heartbeat）", "表明发送者还活着的小请求。broker 发给 controller，消费者组的成员发给 coordinator。"],
  },
  session: {
    en: [
      "session",
      "The time for which a broker or a group's member counts as alive. Each heartbeat renews it, and a long enough silence ends it.",
    ],
    zh: ["会话（session）", "broker 或消费者组成员被视为存活的那段时间。每次心跳都会为它续期，心跳中断太久它就结束。"],
  },
  fenced: {
    en: [
      "fenced",
      "Counted as dead by the controller, because it has shut down or its heartbeats have stopped for broker.session.timeout.ms.",
    ],
    zh: ["fenced（被隔离）", "因为已经关机，或心跳中断超过 broker.session.timeout.ms，被 controller 判定为已下线。"],
  },
  hw: {
    en: [
      "high watermark",
      "The offset below which records are committed, and at which consumers must stop. It rises to the smallest LEO in the ISR. With ELR on, it stands still while the ISR is smaller than min.insync.replicas.",
    ],
    zh: [
      "高水位（HW）",
      "一个 offset：它之前的消息已提交，消费者最多读到这里。它会前进到 ISR 中最小的 LEO；启用 ELR 后，ISR 小于 min.insync.replicas 时它不再前进。",
    ],
  },
  committed: {
    en: [
      "committed",
      "Below the high watermark, so the whole ISR has stored it. Consumers may read it, but a read_committed one waits at an open transaction and leaves out an aborted one.",
    ],
    zh: [
      "已提交",
      "位于高水位之前，ISR 中的副本都已存下它。消费者可以读取，但 read_committed 消费者会停在未结束的事务之前，并跳过已中止的事务。",
    ],
  },
  uncommitted: {
    en: ["uncommitted", "Stored, but not yet below the high watermark, so no consumer can read it."],
    zh: ["未提交", "已写入日志，但高水位尚未越过它，消费者读不到。"],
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
    en: ["stale leader", "A broker that has been replaced as leader, and does not know it yet."],
    zh: ["过期 leader", "已被取代，却还以为自己是 leader 的 broker。"],
  },
  diverged: {
    en: ["diverged", "This replica holds the record, and the leader has another record at that offset, or none."],
    zh: ["分叉", "这个副本有这条消息，而 leader 在同一 offset 上是另一条消息，或者没有。"],
  },
  truncated: {
    en: ["truncation", "What a follower does when it deletes the end of its log, to agree with its leader."],
    zh: ["日志截断", "follower 删除自己日志的末尾，以便与 leader 保持一致。"],
  },
  unclean: {
    en: [
      "unclean election",
      "Electing a leader that is neither in the ISR nor an ELR, which gives up every record that it lacks.",
    ],
    zh: ["unclean 选举", "选出一个既不在 ISR 中、也不是 ELR 的 leader，它缺少的消息将全部丢失。"],
  },
  flush: {
    en: ["flush", "Forcing records from memory onto the disk, which Kafka by default does not wait for."],
    zh: ["刷盘（flush）", "把内存中的消息强制写到磁盘；Kafka 默认不等待刷盘。"],
  },
  retention: {
    en: ["retention", "Deleting a log's oldest records, by age or by size."],
    zh: ["日志保留（retention）", "按时间或大小删除日志中最旧的消息。"],
  },
  idempotence: {
    en: [
      "idempotence",
      "The producer numbers its batches, so that a leader can drop a repeat and refuse one that is out of order.",
    ],
    zh: ["幂等性", "生产者给每个批次编上序列号，leader 据此丢弃重复批次、拒绝乱序批次。"],
  },
  group: {
    en: ["consumer group", "Consumers that share a topic's partitions, each partition going to one member."],
    zh: ["消费者组", "共同消费一个 topic 的一组消费者，每个分区只分给一个成员。"],
  },
  coordinator: {
    en: [
      "coordinator",
      "The broker that keeps a group's members and committed offsets, or the state of a producer's transactions.",
    ],
    zh: ["coordinator（协调者）", "管理消费者组的成员和已提交位移，或管理生产者事务状态的 broker。"],
  },
  commit: {
    en: ["committed offset", "A group's bookmark in a partition: where the next member starts to read."],
    zh: ["已提交位移", "消费者组在分区中的书签：接手的成员从这里开始读。"],
  },
  rebalance: {
    en: ["rebalance", "Dividing a group's partitions anew after a member comes or goes."],
    zh: ["rebalance（重平衡）", "成员加入或离开后，消费者组重新分配分区的过程。"],
  },
  "group-protocol": {
    en: [
      "group protocol",
      "How a group rebalances. Under the classic protocol every member stops reading, unless its assignor is cooperative. Under the consumer protocol, reading stops only on the partitions that move.",
    ],
    zh: [
      "消费者组协议",
      "消费者组重平衡的方式：classic 让所有成员都停下（使用 cooperative 分配器时除外），consumer 只停下要转移的分区。",
    ],
  },
  "group-lag": {
    en: ["group lag", "How many records lie between a group's committed offset and the high watermark."],
    zh: ["消费积压", "消费者组的已提交位移与高水位之间相差的消息数。"],
  },
  transaction: {
    en: ["transaction", "Writes, and perhaps a group's commit, that take effect together or not at all."],
    zh: ["事务", "一组写入（可以包含位移提交），要么全部生效，要么全部不生效。"],
  },
  ledger: {
    en: ["ledger", "tidemark's account of every record sent: what its producer was told, and what became of it."],
    zh: ["账本（ledger）", "tidemark 为每条消息记的账：生产者得到了什么答复，消息最终又怎样了。"],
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
    en: ["lost", "Acknowledged, and not in the log that survives, though nobody meant to delete it."],
    zh: ["丢失", "已被确认，也没有谁打算删除它，却不在最终留存的日志中。"],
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
    en: [
      "aborted",
      "Part of a transaction that was called off. It stays in the log, and a read_committed consumer leaves it out.",
    ],
    zh: ["已中止", "所属的事务已被取消。消息仍在日志里，read_committed 消费者会跳过它。"],
  },
  "aborted-read": {
    en: [
      "read though aborted",
      "Part of an aborted transaction, and handed to a consumer all the same, as happens under read_uncommitted.",
    ],
    zh: ["已中止却被读到", "消息所属的事务已中止，却仍被交给了消费者；read_uncommitted 下就会这样。"],
  },
  lso: {
    en: [
      "LSO",
      "The last stable offset: where the first open transaction begins, or the high watermark if that is lower or none is open. A read_committed consumer stops there.",
    ],
    zh: [
      "LSO",
      "最后稳定位移：第一个未结束事务的起点；如果高水位更低，或没有这样的事务，就是高水位。read_committed 消费者只能读到这里。",
    ],
  },
} satisfies Record<string, Translated<[name: string, meaning: string]>>;

export type TermId = keyof typeof GLOSSARY;

export const termOfSetting = (name: string): TermId | undefined =>
  Object.entries(SETTING_TERMS).find(([, { en }]) => en[0] === name)?.[0] as TermId | undefined;
