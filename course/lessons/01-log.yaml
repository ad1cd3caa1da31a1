title: { en: A log and its offsets, zh: 日志与 offset }
idea:
  en: >-
    Kafka sorts [records](record) into named [topics](topic), such as orders, and splits each topic into
    [partitions](partition). A partition is a [log](log): a list that grows only at its end. A [producer](producer)
    hands a record to a [broker](broker), which appends it under the next number: its [offset](offset). In the picture
    each box is a record, and [LEO](leo) marks where the log ends. The picture's other words and marks can wait for
    later lessons. Press any dotted word to see what it means.
  zh: >-
    Kafka 把[消息](record)归入一个个有名字的 [topic](topic)，比如 orders，再把每个 topic 分成若干[分区](partition)。一个分区就是一份[日志](log)：只能在末尾追加的列表。[生产者](producer)把消息交给 [broker](broker)，broker 追加它并编上下一个号码，这就是 [offset](offset)。图中每个方块是一条消息，[LEO](leo) 标出日志的末端，图里其他的词和标记留到后面几课再讲。带虚线的词都可以点开查看解释。
drill:
  brokers: 1
  cluster: { log.retention.check.interval.ms: 200 }
  topic: { name: orders, config: { segment.bytes: 100 } }
  steps: [{ produce: 3 }, { produce: 2 }, { wait: 3000 }]
dependsOn: [retention.bytes]
scenes:
  - steps: [produce]
    shows: { leo: { 1: 3 } }
    en: The producer writes three records.
    zh: 生产者写入三条消息。
  - steps: [produce, wait]
    shows: { leo: { 1: 5 } }
    en: It writes two more, and three seconds pass.
    zh: 再写入两条，然后过去三秒。
question:
  after: 1
  en: Two more records will be written, and three seconds will pass. What will the LEO be?
  zh: 接下来再写入两条消息，并等待三秒。LEO 会是多少？
  measure: leo
  choices: [2, 4, 5]
mistakes:
  2:
    en: The LEO does not count only the new records. They go behind the three that were there.
    zh: LEO 不是只数新写入的消息，它们排在原有的三条之后。
  4:
    en: That is the last record's offset. The LEO is one past it.
    zh: 这是最后一条消息的 offset，LEO 比它大 1。
rule:
  en: Offsets start at 0, and the LEO is the one that the next record will get. So it is always one past the last record.
  zh: offset 从 0 开始，LEO 是下一条消息将得到的 offset，所以它总比最后一条消息大 1。
tries:
  - set: { retention.bytes: 130 }
    hint:
      en: Keep only about two records
      zh: 只保留大约两条消息
    mistakes:
      2:
        en: "Two records are left, but the LEO does not count records: it is a place in the log."
        zh: 确实只剩两条消息，但 LEO 不是消息的条数，而是日志中的一个位置。
      4:
        en: That is the last record's offset. The LEO is one past it.
        zh: 这是最后一条消息的 offset，LEO 比它大 1。
    rule:
      en: "[Retention](retention) deletes from the start of the log. Nothing is renumbered, so the end stays where it was."
      zh: "[日志保留](retention)从日志的开头删除消息。offset 不会重新编号，末端也就留在原处。"
turn:
  en: "Type a value of your own and produce it. Press Next message until the answer comes, and find its [offset](offset)."
  zh: "输入你自己的内容并写入。一直点“下一条”，直到收到响应，看看它的 [offset](offset) 是多少。"
