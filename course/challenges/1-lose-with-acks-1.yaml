title:
  en: "Lose an acknowledged record"
  zh: "弄丢一条已确认的消息"
idea:
  en: "The producer uses `acks=1`. Get a record [acknowledged](acked), and then make it vanish."
  zh: "生产者使用 `acks=1`。让一条消息[得到确认](acked)，再让它消失。"
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: 1 }
  steps:
    - { at: 0, isolate: 1 }
    - { at: 100, produce: 1 }
    - { at: 3000 }
  expect: { lost: { min: 1 } }
hint:
  en: "The leader answers before any follower has a copy. See to it that none gets one before another broker leads."
  zh: "leader 在任何 follower 拿到拷贝之前就会回答。想办法让它们直到换了 leader 都拿不到。"
rule:
  en: "With `acks=1`, one failure at the wrong moment is enough, whatever the min ISR is."
  zh: "`acks=1` 时，不论最小 ISR 是多少，一次不巧的故障就够了。"
