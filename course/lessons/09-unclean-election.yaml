title: { en: Unclean election, zh: Unclean 选举 }
idea:
  en: >-
    Any member of the ISR may lead, because it has stored every committed record. But what if the whole ISR is dead,
    and only a stale replica is up? The partition can stay [offline](offline), or hold an [unclean election](unclean).
  zh: >-
    ISR 中的任何成员都可以当 leader，因为它存下了全部已提交的消息。可如果整个 ISR 都宕机了，只剩一个落后的副本呢？分区要么保持[离线](offline)，要么进行 [unclean 选举](unclean)。
drill: unclean-election
set: { replica.truncation.policy: leader-epoch }
dependsOn: [acks, unclean.leader.election.enable]
scenes:
  - steps: [produce]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [kill, until, produce]
    shows: { down: [3], highWatermark: 6, leo: { 3: 3 } }
    en: Broker 3 dies. Three more records are committed without it.
    zh: Broker 3 宕机。又有三条消息在没有它的情况下提交。
  - steps: [kill, until, kill, until]
    shows: { down: [1, 2, 3], leo: { 1: 6, 2: 6 } }
    en: Broker 2 dies, and then broker 1. Each has all six records on its disk.
    zh: Broker 2 宕机，接着 broker 1 也宕机了。它们的磁盘上各有全部六条消息。
  - steps: [start, until, produce]
    shows: { down: [1, 2] }
    en: Broker 3 returns first, and the producer tries a write.
    zh: Broker 3 最先恢复，生产者尝试写入一条消息。
  - steps: [start, until]
    shows: { down: [2], isr: [1, 3] }
    en: Broker 1 returns too, and its log and broker 3's come to agree.
    zh: Broker 1 也恢复了，它和 broker 3 的日志达成一致。
question:
  after: 3
  en: Six records were acknowledged with `acks=all`, and no disk is damaged. Broker 3 will return first, and broker 1 later. How many will be lost?
  zh: 六条消息都以 `acks=all` 得到了确认，磁盘也都完好。Broker 3 将最先恢复，broker 1 随后恢复。会丢失多少条？
  measure: lost
  choices: [0, 3, 6]
mistakes:
  0:
    en: The records did survive on disk. But broker 1 returned as a follower, and followers obey.
    zh: 消息确实还在磁盘上，但 broker 1 回来时是 follower，只能服从 leader。
  6:
    en: Broker 3 had copied the first three before it died.
    zh: Broker 3 宕机之前已经复制了前三条。
rule:
  en: Whoever leads defines the log. A leader from outside the ISR brings the partition back sooner, and the others delete all that it missed.
  zh: 谁当 leader，日志就以谁为准。从 ISR 之外选 leader 能让分区更早恢复，但它错过的消息会被其他副本全部删除。
tries:
  - set: { unclean.leader.election.enable: false }
    hint:
      en: Wait for the ISR, as Kafka does by default
      zh: 像 Kafka 默认的那样，等 ISR 恢复
    mistakes:
      3:
        en: Broker 3 was not allowed to lead, so its short log never became the truth.
        zh: Broker 3 没有资格当 leader，它那份较短的日志也就没有成为标准。
      6:
        en: No disk was damaged, and the partition waited for broker 1, which had all six.
        zh: 磁盘都完好，而且分区一直等到了拥有全部六条消息的 broker 1。
    rule:
      en: The partition refuses writes until a member of the ISR is back, however long that takes. You choose between the records and the uptime.
      zh: 在 ISR 的成员恢复之前，分区会一直拒绝写入，不管要等多久。数据和可用性，只能二选一。
turn:
  en: "All three brokers are down. Start them in an order that loses nothing, with [unclean elections](unclean) still allowed."
  zh: "三个 broker 都已宕机。在仍然允许 [unclean 选举](unclean)的前提下，找出一种不丢消息的启动顺序。"
