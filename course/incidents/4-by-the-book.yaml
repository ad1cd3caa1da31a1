title: { en: Everything by the book, zh: 配置全都照着书来 }
idea:
  en: >-
    This team had done it all: `acks=all`, a [min ISR](min-isr) of 2, and no [unclean elections](unclean). Then came
    maintenance night in the machine room, and afterwards the records from before it were gone from every replica.
  zh: >-
    这个团队该做的都做了：`acks=all`，[最小 ISR](min-isr) 为 2，禁止 [unclean 选举](unclean)。然而机房维护的那一夜过后，此前写入的消息从所有副本上消失了。
drill: last-replica-standing
scenes:
  - steps: [produce]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records are written.
    zh: 写入三条消息。
  - steps: [stop, until, stop, until]
    shows: { down: [2, 3] }
    en: Brokers 3 and 2 are shut down for maintenance.
    zh: Broker 3 和 2 停机维护。
  - steps: [power-off, until]
    shows: { down: [1, 2, 3] }
    en: Broker 1 goes dark without warning.
    zh: Broker 1 毫无征兆地黑了。
  - steps: [start, start, until, produce]
    shows: { down: [3], isr: [1, 2] }
    en: Broker 1 is started, and then broker 2. The producer sends one more record.
    zh: 先启动 broker 1，再启动 broker 2，然后生产者又发送了一条消息。
knobs:
  min.insync.replicas: [2, 3]
  eligible.leader.replicas.enable: [false, true]
  flush.messages: [10000, 1]
rule:
  en: >-
    Kafka acknowledges a write before it is [flushed](flush), and the classic rules trust the last ISR member even
    when it returns with less. Either of two settings prevents the loss. One flushes each record, which slows
    every write. The other turns on [eligible leader replicas](elr), so that a broker that shut down cleanly is elected.
  zh: Kafka 在[刷盘](flush)之前就确认写入，而经典规则总是信任 ISR 的最后一个成员，哪怕它回来时少了数据。有两个配置都能避免丢失，任选其一即可：每条消息都刷盘，但这会拖慢所有写入；[ELR](elr) 则改选一个正常关机的 broker。
