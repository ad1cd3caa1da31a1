title: { en: Failover and truncation, zh: 故障转移与日志截断 }
idea:
  en: >-
    When a leader dies, the controller elects another from the ISR: a [failover](failover). Each leader's reign is an
    [epoch](epoch), and has its own colour in the picture. The old leader may return with records that the new one never
    saw. The logs have [diverged](diverged), and one of them has to give way.
  zh: >-
    leader 宕机后，controller 从 ISR 中另选一个，这就是[故障转移](failover)。每一任 leader 的任期是一个 [epoch](epoch)，在图中各有一种颜色。旧 leader 回来时，可能带着新 leader 从未见过的消息。两份日志已经[分叉](diverged)，必须有一方让步。
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { replica.truncation.policy: leader-epoch } }
  producer: { acks: 1 }
  steps:
    - produce: 3
    - until: { hw: 3 }
    - cut: [1, 2]
    - cut: [1, 3]
    - produce: 2
    - kill: 1
    - until: { leader: 2 }
    - produce: 1
    - heal
    - start: 1
    - until: { isr: full }
    - wait: 500
dependsOn: [acks, replica.truncation.policy]
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [cut, cut, produce]
    shows: { leo: { 1: 5, 2: 3, 3: 3 } }
    en: The followers are cut off, and two records reach the leader alone.
    zh: follower 断开了，有两条消息只写到了 leader 上。
  - steps: [kill, until, produce]
    shows: { down: [1], leader: 2, leo: { 1: 5, 2: 4 } }
    en: Broker 1 dies. Broker 2 takes over and writes one record.
    zh: Broker 1 宕机。Broker 2 接任，并写入一条消息。
  - steps: [heal, start, until, wait]
    shows: { down: [], leader: 2, isr: [1, 2, 3] }
    en: Broker 1 returns as a follower.
    zh: Broker 1 以 follower 的身份回来了。
question:
  after: 3
  en: Broker 1 has five records, and the new leader has four. How many will broker 1 delete when it returns?
  zh: Broker 1 有五条消息，新 leader 有四条。Broker 1 回来后会删掉几条？
  measure: truncated
  choices: [0, 1, 2]
mistakes:
  0:
    en: The longer log does not win. The leader's does, always.
    zh: 不是日志长的说了算，而是永远以 leader 为准。
  1:
    en: Equal length is not enough. At offset 3, broker 1 had a record from an older epoch than the leader's, so that one went too.
    zh: 长度相同还不够。Broker 1 在 offset 3 上的消息来自更早的 epoch，与 leader 的不同，所以也被删掉了。
rule:
  en: A follower [truncates](truncated) its log to agree with its leader. Kafka compares epochs to find the offset where the two part.
  zh: follower 会[截断](truncated)自己的日志，与 leader 保持一致。Kafka 通过比较 epoch 找出两者开始分叉的 offset。
tries:
  - set: { replica.truncation.policy: leader-leo }
    hint:
      en: Cut to the leader's length and ignore epochs
      zh: 不看 epoch，只截到 leader 的长度
    mistakes:
      0:
        en: The longer log does not win. Broker 1 cut its log to the leader's length.
        zh: 不是日志长的说了算。Broker 1 把日志截到了 leader 的长度。
      2:
        en: This rule compares only lengths, and so misses the difference at offset 3.
        zh: 这种规则只比较长度，发现不了 offset 3 上的差异。
    rule:
      en: The striped record stays for good, on a replica that counts as in sync. Leader epochs were added in Kafka 0.11 to prevent this.
      zh: 带条纹的消息会永远留在一个被视为同步的副本上。Kafka 0.11 引入 leader epoch，正是为了避免这种情况。
turn:
  en: "Heal the links, start broker 1, and go on a message at a time. Find the answer that tells it where its log has [diverged](diverged)."
  zh: "修复连接，启动 broker 1，然后一条一条往下走。找出告诉它日志从哪里开始[分叉](diverged)的那个响应。"
