title: { en: 'Min ISR: how many is "all"?', zh: 最小 ISR：“all”到底是几个 }
idea:
  en: >-
    `acks=all` sounds like "every replica". It means every member of the [ISR](isr), and the ISR shrinks when followers
    drop out. [min.insync.replicas](min-isr) says how small it may get before the leader stops taking such writes. Kafka's
    default is 1.
  zh: >-
    `acks=all` 听起来像“所有副本”，其实是 [ISR](isr) 中的所有成员，而 follower 掉队时 ISR 会收缩。[min.insync.replicas](min-isr) 规定 ISR 最少要有几个副本，leader 才接受这类写入。Kafka 的默认值是 1。
drill: lonely-leader
scenes:
  - { steps: [produce], en: Three records reach every replica., zh: 三条消息复制到了所有副本。 }
  - { steps: [cut, cut], en: Both followers lose their link to the leader., zh: 两个 follower 都与 leader 断开了连接。 }
  - {
      steps: [produce, until],
      en: The producer writes two records. The followers drop out of the ISR.,
      zh: 生产者写入两条消息，两个 follower 被移出 ISR。,
    }
  - {
      steps: [kill, until],
      en: The leader dies. This topic then lets any replica take over.,
      zh: leader 宕机。这个 topic 允许任何副本接任。,
    }
question:
  after: 2
  en: Two records will be written with `acks=all`. Then the leader dies, and broker 2 takes over. How many acknowledged records will be lost?
  zh: 接下来以 `acks=all` 写入两条消息，随后 leader 宕机，broker 2 接任。会丢失多少条已确认的消息？
  measure: lost
  choices:
    - {
        value: 0,
        en: '"All" had shrunk to the leader, which then had nobody to wait for.',
        zh: “all”已经缩到只剩 leader 自己，它不需要再等任何人。,
      }
    - {
        value: 2,
        en: "Those two writes failed, and the producer was told so.",
        zh: 那两次写入失败了，而且生产者收到了错误。,
      }
    - { value: 5, en: The first three are on every replica., zh: 前三条消息在每个副本上都有。 }
rule:
  en: An acknowledged record has as many copies as the ISR had members. Only `min.insync.replicas` keeps that number above one.
  zh: 一条已确认的消息有几份拷贝，取决于当时 ISR 有几个成员。只有 `min.insync.replicas` 能保证这个数大于 1。
tries:
  - set: { min.insync.replicas: 2 }
    hint: { en: Demand two copies, zh: 至少要两份拷贝 }
    en: A lone leader now answers with an error. You trade a silent loss for a failure that your program can see.
    zh: 只剩自己的 leader 现在会返回错误。悄无声息的丢失，换成了程序看得见的失败。
turn:
  en: "Raise `min.insync.replicas` to 2, and play until the [ISR](isr) has shrunk under a first write. Now produce with `acks=all`, and with `acks=1`. Which one does the setting protect?"
  zh: "把 `min.insync.replicas` 调到 2，先写入一条并播放，等 [ISR](isr) 收缩。再分别用 `acks=all` 和 `acks=1` 写入。这个配置保护的是哪一种？"
