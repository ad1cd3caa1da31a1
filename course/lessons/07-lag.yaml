title: { en: A follower that lags, zh: 掉队的 follower }
idea:
  en: >-
    A follower can be alive and useless: its heartbeats arrive, and its disk crawls. The controller sees nothing
    wrong, so the leader watches each follower's [lag](lag) itself.
  zh: >-
    follower 可能活着却不中用：心跳照常，磁盘却慢得要命。controller 看不出问题，所以 leader 要自己盯着每个 follower 的[滞后](lag)。
drill:
  cluster: { replica.lag.time.max.ms: 2000 }
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: all, request.timeout.ms: 10000 }
  steps:
    - produce: 3
    - until: { hw: 3 }
    - slow-disk: [3, 60000]
    - produce: 1
    - until: { isr: [1, 2] }
    - produce: 3
    - until: { hw: 7 }
    - heal
    - until: { isr: full }
dependsOn: [acks, min.insync.replicas, replica.lag.time.max.ms]
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [slow-disk]
    shows: { isr: [1, 2, 3] }
    en: Broker 3's disk becomes very slow.
    zh: Broker 3 的磁盘变得极慢。
  - steps: [produce, until]
    shows: { isr: [1, 2], leo: { 1: 4, 2: 4, 3: 3 } }
    en: The producer writes one record. Broker 3's time runs out, and it leaves the ISR.
    zh: 生产者写入一条消息。Broker 3 的倒计时走完，被移出 ISR。
  - steps: [produce, until]
    shows: { leo: { 1: 7, 2: 7, 3: 3 } }
    en: It writes three more.
    zh: 再写入三条。
  - steps: [heal, until]
    shows: { isr: [1, 2, 3], leo: { 1: 7, 2: 7, 3: 7 } }
    en: The disk recovers, and broker 3 catches up.
    zh: 磁盘恢复，broker 3 追了上来。
question:
  after: 2
  en: Brokers 1 and 2 are healthy, and will store the next record at once. Will that write stall for a second or more?
  zh: Broker 1 和 2 都正常，会立刻存下下一条消息。这次写入会卡住一秒以上吗？
  measure: stalled
  choices: [true, false]
mistakes:
  false:
    en: Min ISR is a floor for the ISR's size, and not the number of copies to wait for.
    zh: 最小 ISR 只是 ISR 大小的下限，并不是要等待的拷贝数。
rule:
  en: "`acks=all` waits for the whole ISR. A slow member stalls every such write, until `replica.lag.time.max.ms` has passed and the leader drops it."
  zh: "`acks=all` 等待的是整个 ISR。一个慢成员会卡住所有这类写入，直到超过 `replica.lag.time.max.ms`，被 leader 移出为止。"
tries:
  - set: { min.insync.replicas: 1 }
    hint:
      en: Lower the min ISR
      zh: 调低最小 ISR
    mistakes:
      false:
        en: The leader's own copy does meet this min ISR. But the write waits for every member of the ISR, and broker 3 was still one.
        zh: leader 自己的那份拷贝确实满足了这个最小 ISR，但写入要等 ISR 的每个成员，而 broker 3 当时还在其中。
    rule:
      en: Lowering it gains no speed. It only lets the ISR get smaller before writes are refused.
      zh: 调低它并不会更快，只是允许 ISR 缩得更小才拒绝写入。
  - set: { acks: 1 }
    hint:
      en: Wait for the leader only
      zh: 只等 leader
    mistakes:
      true:
        en: This producer does not wait for followers at all.
        zh: 这个生产者根本不等 follower。
    rule:
      en: The producer no longer feels the slow disk. Consumers still do, because the high watermark waits for it.
      zh: 生产者感觉不到慢磁盘了，但消费者仍然感觉得到，因为高水位还在等它。
turn:
  en: "Produce a record, and press Play. Find the message in which the leader asks the [controller](controller) to shrink the [ISR](isr). What happens if you kill the controller first?"
  zh: "写入一条消息，点“播放”。找出 leader 请 [controller](controller) 收缩 [ISR](isr) 的那个请求。如果先杀掉 controller，又会怎样？"
