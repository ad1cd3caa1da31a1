title: { en: Retries and idempotence, zh: 重试与幂等 }
idea:
  en: >-
    A producer that gets no answer cannot tell whether its record went missing, or only the answer. To be safe it
    sends the record again, and may leave a [duplicate](duplicated). A producer with [idempotence](idempotence) gives
    each [batch](batch) of records a sequence number, and one without it does not.
  zh: >-
    收不到响应的生产者无法判断，丢的是消息，还是仅仅丢了响应。保险起见它会重发，于是可能造成[重复](duplicated)。开启[幂等性](idempotence)的生产者会给每个[批次](batch)编上序列号，不开启的则不会。
drill: retry-duplicates
dependsOn: [acks, enable.idempotence]
scenes:
  - steps: [produce]
    shows: { leo: { 1: 2, 2: 2, 3: 2 }, highWatermark: 2 }
    en: Two records are written and acknowledged.
    zh: 两条消息写入并得到确认。
  - steps: [drop-acks, produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: A third is sent. Its answer vanishes, and the producer times out.
    zh: 发送第三条。响应在途中丢失，生产者等到超时。
  - steps: [heal, until]
    shows: { leader: 1 }
    en: Answers get through again, and the producer retries.
    zh: 响应恢复正常，生产者重试。
  - steps: [drop-acks, produce, until]
    shows: { leader: 1 }
    en: A fourth is sent, and its answer vanishes too.
    zh: 发送第四条，它的响应也丢了。
  - steps: [kill, until]
    shows: { down: [1], leader: 2 }
    en: The leader dies. The producer retries at the new one.
    zh: leader 宕机，生产者向新 leader 重试。
question:
  after: 1
  en: Two answers will vanish. One write is retried at the same leader, and one at a new leader. How many extra copies will the log hold?
  zh: 接下来会丢失两次响应。一次写入向原 leader 重试，另一次向新 leader 重试。日志里会多出几份拷贝？
  measure: duplicated
  choices: [0, 1, 2]
mistakes:
  0:
    en: A broker does not compare values. To it a retry is one more record.
    zh: broker 不会比较消息内容，在它看来重试只是又来了一条消息。
  1:
    en: The two cases are alike. Without sequence numbers, neither the old leader nor the new one can recognise a retry.
    zh: 两种情况是一样的：没有序列号，新旧 leader 都认不出重试。
rule:
  en: A time-out does not undo a write. Retrying is safe only if the leader can recognise a record that it has stored already.
  zh: 超时不会撤销写入。只有 leader 认得出自己已经存过的消息，重试才是安全的。
tries:
  - set: { enable.idempotence: true }
    hint:
      en: Number each batch, as Kafka's Java producer does by default
      zh: 像 Kafka 的 Java 生产者默认的那样，给批次编号
    mistakes:
      1:
        en: The two cases are alike. The new leader found the sequence numbers in its own copy of the log.
        zh: 两种情况是一样的：新 leader 在自己那份日志里找到了序列号。
      2:
        en: Each retry carried the number of its first attempt, and was recognised.
        zh: 每次重试都带着第一次发送时的序列号，因此被识别了出来。
    rule:
      en: The sequence numbers are stored and replicated with the records, so they outlive a failover.
      zh: 序列号和消息一起保存、一起复制，所以故障转移之后依然有效。
turn:
  en: "Press drop-acks on the leader, produce a record, and play until it is stored. Heal, and watch the retry. Then apply `enable.idempotence=true` under Settings, which runs your steps again."
  zh: "在 leader 上点“丢响应”，写入一条消息，播放到它被存下。然后修复，观察重试。再到“配置”里应用 `enable.idempotence=true`，你的步骤会重演一遍。"
