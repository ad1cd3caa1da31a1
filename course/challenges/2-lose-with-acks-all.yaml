title:
  en: "Now with acks=all"
  zh: "换成 acks=all"
idea:
  en: "Lose an acknowledged record with `acks=all`. The [min ISR](min-isr) is 1, and [unclean elections](unclean) are allowed."
  zh: "在 `acks=all` 下弄丢一条已确认的消息。[最小 ISR](min-isr) 为 1，允许 [unclean 选举](unclean)。"
drill:
  topic:
    name: orders
    replicas: [1, 2, 3]
    config: { min.insync.replicas: 1, unclean.leader.election.enable: true }
  producer: { acks: all }
  steps:
    - { at: 0, cut: [1, 2] }
    - { at: 0, cut: [1, 3] }
    - { at: 100, produce: 1 }
    - { at: 4500, kill: 1 }
    - { at: 7000 }
  expect: { lost: { min: 1 } }
hint:
  en: '"All" is the [ISR](isr), and that can shrink. Keep the leader in touch with the controller meanwhile.'
  zh: "“all”指的是 [ISR](isr)，而它是会收缩的。在此期间，要让 leader 和 controller 保持联系。"
rule:
  en: "The safety of `acks=all` depends on the size of the ISR, and on whether the next election is clean."
  zh: "`acks=all` 有多可靠，取决于 ISR 有多大，以及下一次选举是否正常。"
