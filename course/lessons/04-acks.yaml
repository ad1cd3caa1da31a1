title: { en: "acks: when is a write done?", zh: acks：写入何时算成功 }
idea:
  en: >-
    A producer chooses with [acks](acks) how long it waits before it tells your program "done". With `acks=1` the
    leader's word is enough, and with `acks=all` the whole ISR must have the record. A record that was
    [acknowledged](acked) and is later missing is [lost](lost): the worst outcome, because nobody will send it again.
  zh: >-
    生产者用 [acks](acks) 决定等到什么时候才向你的程序报告“成功”。`acks=1` 时，leader 一个人点头就够了；`acks=all` 时，整个 ISR 都得有这条消息。[已确认](acked)的消息后来却不见了，才叫[丢失](lost)。这是最坏的结果，因为没有人会再发一次。
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: 1 }
  steps:
    - produce: 3
    - until: { hw: 3 }
    - isolate: 1
    - produce: 2
    - until: { leader: 2 }
    - produce: 2
    - heal
    - until: { truncated: 1 }
    - produce: 1
    - until: { isr: full }
    - wait: 500
dependsOn: [acks]
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [isolate]
    shows: { leader: 1 }
    en: The leader is cut off from the other brokers and the controller. The producer can still reach it.
    zh: leader 与其他 broker 和 controller 失去联系，但生产者仍能连上它。
  - steps: [produce]
    shows: { down: [] }
    en: The producer sends two records.
    zh: 生产者发送两条消息。
  - steps: [until, produce]
    shows: { leader: 2, diverged: [1] }
    en: Broker 2 has been elected leader, and the producer sends two more.
    zh: Broker 2 已当选 leader，生产者又发送两条。
  - steps: [heal, until, produce, until, wait]
    shows: { isr: [1, 2, 3], diverged: [] }
    en: The network is mended, and one last record is written.
    zh: 网络恢复，再写入最后一条消息。
question:
  after: 2
  en: While broker 1 is cut off, the producer will send two records, and two more once broker 2 has replaced it. How many acknowledged records will be lost?
  zh: Broker 1 失联期间，生产者会先发送两条消息，等 broker 2 接任之后再发送两条。会丢失多少条已确认的消息？
  measure: lost
  choices: [0, 2, 4]
mistakes:
  0:
    en: '"Done" meant only that the producer had stopped waiting. No other broker had a copy.'
    zh: “成功”只表示生产者不再等待，其他 broker 上并没有拷贝。
  2:
    en: "The election changes nothing by itself: nobody can tell broker 1, or its producer."
    zh: 选举本身改变不了什么：没有人能通知 broker 1，也没有人通知它的生产者。
rule:
  en: A [stale leader](stale-leader) takes writes for as long as it is cut off, and deletes them when it returns. Whether they were acknowledged depends on acks.
  zh: "[过期 leader](stale-leader) 在失联期间会一直接收写入，恢复后再把它们删掉。这些写入是否被确认过，取决于 acks。"
tries:
  - set: { acks: all }
    hint:
      en: Wait for the whole ISR
      zh: 等待整个 ISR
    mistakes:
      2:
        en: Broker 1 did store one record and later deleted it, but it never acknowledged that one. The producer sent it again, to broker 2.
        zh: Broker 1 确实存下了一条消息，后来又删掉了，但它从未确认这一条。生产者把它重新发给了 broker 2。
      4:
        en: Broker 1 acknowledged none of the four. The producer stopped waiting for it and turned to broker 2, which kept them all.
        zh: 这四条消息 broker 1 一条也没有确认。生产者等不到响应，转而发给 broker 2，四条都保住了。
    rule:
      en: No follower can copy from the old leader, so it acknowledges nothing. The producer waits until its request times out, and tries again at the new leader.
      zh: 没有 follower 能从旧 leader 复制，所以它什么也确认不了。生产者等到请求超时，再向新 leader 重试。
turn:
  en: "Broker 1 is cut off. Produce one record with each of the three values of [acks](acks), and let time run. Then heal all and count. Which of them are lost?"
  zh: "Broker 1 已经失联。用 [acks](acks) 的三种取值各写入一条消息，让时间走一会儿，然后全部修复并清点。哪几条丢了？"
