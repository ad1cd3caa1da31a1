title: { en: 'Min ISR: how many is "all"?', zh: 最小 ISR：“all”到底是几个 }
idea:
  en: >-
    `acks=all` sounds like "every replica". It means every member of the [ISR](isr), and the ISR shrinks when followers
    drop out. [min.insync.replicas](min-isr) says how small it may get before the leader stops taking such writes. Kafka's
    default is 1.
  zh: >-
    `acks=all` 听起来像“所有副本”，其实是 [ISR](isr) 中的所有成员，而 follower 掉队时 ISR 会收缩。[min.insync.replicas](min-isr) 规定 ISR 最少要有几个副本，leader 才接受这类写入。Kafka 的默认值是 1。
drill: lonely-leader
dependsOn: [acks, min.insync.replicas, replica.lag.time.max.ms, unclean.leader.election.enable]
scenes:
  - steps: [produce]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [cut, cut]
    shows: { isr: [1, 2, 3] }
    en: Both followers lose their link to the leader.
    zh: 两个 follower 都与 leader 断开了连接。
  - steps: [produce, until]
    shows: { isr: [1], leo: { 2: 3, 3: 3 } }
    en: The producer sends two records. The followers drop out of the ISR.
    zh: 生产者发送两条消息，两个 follower 被移出 ISR。
  - steps: [kill, until]
    shows: { down: [1], leader: 2 }
    en: The leader dies. This topic lets a replica from outside the ISR take over, and broker 2 does.
    zh: leader 宕机。这个 topic 允许 ISR 之外的副本接任，于是 broker 2 当选。
question:
  after: 2
  en: Two records will be sent with `acks=all`. Then the leader dies, and broker 2 takes over. How many acknowledged records will be lost?
  zh: 接下来以 `acks=all` 发送两条消息，随后 leader 宕机，broker 2 接任。会丢失多少条已确认的消息？
  measure: lost
  choices: [0, 2, 5]
mistakes:
  0:
    en: '"All" had shrunk to the leader, which then had nobody to wait for.'
    zh: “all”已经缩到只剩 leader 自己，它不需要再等任何人。
  5:
    en: The first three are on every replica.
    zh: 前三条消息在每个副本上都有。
rule:
  en: Under `acks=all`, an acknowledged record may have only as many copies as the ISR had members. Only `min.insync.replicas` keeps that number above one.
  zh: "`acks=all` 时，一条已确认的消息保证有几份拷贝，取决于当时 ISR 有几个成员。只有 `min.insync.replicas` 能保证这个数大于 1。"
tries:
  - set: { min.insync.replicas: 2 }
    hint:
      en: Demand two copies
      zh: 至少要两份拷贝
    mistakes:
      2:
        en: Neither write was acknowledged. Both failed, and the producer was told so.
        zh: 那两次写入都没有得到确认。它们失败了，而且生产者收到了错误。
      5:
        en: The first three are on every replica, and the other two were never acknowledged.
        zh: 前三条消息在每个副本上都有，另外两条则从未得到确认。
    rule:
      en: A lone leader now answers with an error. You trade a silent loss for a failure that your program can see.
      zh: 只剩自己的 leader 现在会返回错误。悄无声息的丢失，换成了程序看得见的失败。
turn:
  en: "Raise `min.insync.replicas` to 2, produce one record, and play until the [ISR](isr) has shrunk. Now produce with `acks=all`, and with `acks=1`. Which one does the setting protect?"
  zh: "把 `min.insync.replicas` 调到 2，先写入一条并播放，等 [ISR](isr) 收缩。再分别用 `acks=all` 和 `acks=1` 写入。这个配置保护的是哪一种？"
