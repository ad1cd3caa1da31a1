title:
  en: "Make a group read a record twice"
  zh: "让消费者组重复消费"
idea:
  en: "The log will hold each record once. Add a member, and make the [group](group) read one of them [twice](read-twice)."
  zh: "日志里每条消息都只有一份。添加一个成员，让[消费者组](group)把其中一条[读两次](read-twice)。"
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: all }
  steps:
    - { at: 0, join: a }
    - { at: 0, produce: 1 }
    - { at: 1500, crash: a }
    - { at: 1500, join: b }
    - { at: 5000 }
  expect: { readTwice: { min: 1 } }
hint:
  en: "The next member starts at the [committed offset](commit), and not where the last one had got to."
  zh: "接手的成员从[已提交位移](commit)开始读，而不是从上一个成员读到的地方。"
rule:
  en: "Reading and committing are two steps, so a crash between them repeats work. A consumer has to be able to bear that."
  zh: "读取和提交是两个步骤，在两者之间崩溃就会重复处理。消费者必须经得起这种重复。"
