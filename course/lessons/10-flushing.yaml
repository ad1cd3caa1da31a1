title: { en: Flushing and eligible leaders, zh: 刷盘与 ELR }
idea:
  en: >-
    By default, a broker acknowledges a record while it is only in the machine's memory. It reaches the disk with a
    later [flush](flush), because Kafka trusts copies on other machines more than a slow disk. A killed process loses
    nothing that way, but a power cut can lose records.
  zh: >-
    默认情况下，broker 确认一条消息时，它还只在机器的内存里，要等之后[刷盘](flush)才会落到磁盘上：比起缓慢的磁盘，Kafka 更信任其他机器上的拷贝。进程被杀不会因此丢数据，断电却可能会。
drill:
  topic:
    name: orders
    replicas: [1, 2, 3]
    config: { min.insync.replicas: 2, unclean.leader.election.enable: false, flush.messages: 10000 }
  producer: { acks: all }
  steps:
    - produce: 4
    - until: { hw: { 2: 4, 3: 4 } }
    - isolate: 3
    - until: { isr: [1, 2] }
    - isolate: 2
    - until: { isr: [1] }
    - power-off: 1
    - until: { leader: none }
    - heal
    - wait: 1000
    - start: 1
    - until: { isr: full }
dependsOn: [acks, min.insync.replicas, unclean.leader.election.enable, flush.messages, eligible.leader.replicas.enable]
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 4, 2: 4, 3: 4 }, highWatermark: 4 }
    en: Four records are acknowledged, and every replica has them.
    zh: 四条消息得到确认，每个副本上都有。
  - steps: [isolate, until, isolate, until]
    shows: { isr: [1], down: [] }
    en: Broker 3 loses its network, and then broker 2. Both keep running, and the ISR is the leader alone.
    zh: Broker 3 断网，接着 broker 2 也断网了。它们都还在运行，ISR 里只剩下 leader。
  - steps: [power-off, until]
    shows: { down: [1] }
    en: Broker 1 loses power. It keeps only what it had flushed.
    zh: Broker 1 断电，只有已经刷盘的数据留了下来。
  - steps: [heal, wait]
    shows: { down: [1], leo: { 2: 4, 3: 4 } }
    en: The network is mended. Brokers 2 and 3 are back, each with all four records.
    zh: 网络恢复。Broker 2 和 3 回来了，各自都有全部四条消息。
  - steps: [start, until]
    shows: { isr: [1, 2, 3], diverged: [] }
    en: Broker 1 starts again, and the three come to agree.
    zh: Broker 1 重新启动，三个副本最终达成一致。
question:
  after: 2
  en: Broker 1 will lose power. Brokers 2 and 3 will then return with all four records, and broker 1 after them. How many acknowledged records will be lost?
  zh: Broker 1 即将断电。随后 broker 2 和 3 会带着全部四条消息回来，broker 1 最后恢复。会丢失多少条已确认的消息？
  measure: lost
  choices: [0, 4]
mistakes:
  0:
    en: The good copies were outside the ISR, so the partition waited for broker 1. It came back empty, led, and the others followed it.
    zh: 完好的拷贝都在 ISR 之外，所以分区只能等 broker 1。它空着回来当了 leader，其他副本便跟着它截断。
rule:
  en: The classic rules trust the last member of the ISR, even when it returns with less than it had. So one power cut at the wrong time can lose records that had three copies.
  zh: 经典规则总是信任 ISR 的最后一个成员，哪怕它回来时少了数据。所以一次不巧的断电，就能弄丢原本有三份拷贝的消息。
tries:
  - set: { flush.messages: 1 }
    hint:
      en: Flush each record before it counts
      zh: 每条消息都先刷盘
    mistakes:
      4:
        en: The partition did wait for broker 1. But it had flushed all four records, so it came back with them.
        zh: 分区确实等到了 broker 1 才恢复。但它已经把四条消息都刷了盘，所以一条不少地回来了。
    rule:
      en: Broker 1 had every record on its disk. The price is that each write now waits for a disk.
      zh: Broker 1 的磁盘上有全部消息。代价是每次写入都要等磁盘。
  - set: { eligible.leader.replicas.enable: true }
    hint:
      en: Use the rules of Kafka 4.1
      zh: 改用 Kafka 4.1 的规则
    mistakes:
      4:
        en: Broker 1 did come back empty. But broker 2 was leading by then, and broker 1 copied all four from it.
        zh: Broker 1 确实是空着回来的。但那时 broker 2 已经是 leader，broker 1 从它那里复制回了全部四条。
    rule:
      en: Nothing is committed while the ISR is below its minimum, so broker 2 was known to hold every committed record. It stayed an [eligible leader replica](elr), and was elected without waiting for broker 1.
      zh: ISR 低于下限时不会提交任何消息，所以可以确定 broker 2 拥有全部已提交的消息。它作为 [ELR](elr) 保留了资格，不必等 broker 1 就当选了。
turn:
  en: Kill broker 1 instead of cutting its power, and then heal all and count. Go back, and try power-off. Why do the two differ?
  zh: 不要断电，改成杀掉 broker 1，然后全部修复并清点。再退回去，试试断电。两者为什么不一样？
