title:
  en: "Store one record twice"
  zh: "让一条消息存两次"
idea:
  en: "[Idempotence](idempotence) is off. Produce a record once, and make the log hold it twice."
  zh: "[幂等性](idempotence)已关闭。只写入一次，却让日志里有两份。"
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: all, enable.idempotence: false }
  steps:
    - { at: 0, drop-acks: 1 }
    - { at: 100, produce: 1 }
    - { at: 500, heal: true }
    - { at: 1500 }
  expect: { duplicated: { min: 1 } }
hint:
  en: "The producer sends a record again if it gets no answer. Let the write succeed, and keep the answer from arriving."
  zh: "收不到响应，生产者就会重发。让写入成功，但别让响应送达。"
rule:
  en: "A producer cannot tell a lost write from a lost answer. Only with idempotence can the leader recognise the retry."
  zh: "生产者分不清丢的是写入还是响应。只有开启幂等性，leader 才认得出重试。"
