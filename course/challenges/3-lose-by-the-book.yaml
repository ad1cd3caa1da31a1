title:
  en: "Now with min ISR 2 and unclean election off"
  zh: "再加上最小 ISR 为 2、禁止 unclean 选举"
idea:
  en: >-
    Lose an acknowledged record under the settings that guides commonly recommend: `acks=all`, a [min ISR](min-isr) of
    2, and no [unclean elections](unclean).
  zh: >-
    在各种指南通常推荐的配置下弄丢一条已确认的消息：`acks=all`，[最小 ISR](min-isr) 为 2，禁止 [unclean 选举](unclean)。
drill:
  topic:
    name: orders
    replicas: [1, 2, 3]
    config: { min.insync.replicas: 2, unclean.leader.election.enable: false }
  producer: { acks: all }
  steps:
    - { at: 0, produce: 1 }
    - { at: 500, stop: 3 }
    - { at: 1500, stop: 2 }
    - { at: 2500, power-off: 1 }
    - { at: 5000 }
  expect: { lost: { min: 1 } }
hint:
  en: "An acknowledged record need not have been [flushed](flush). Whom does the controller trust when the whole ISR is gone?"
  zh: "已确认的消息未必已经[刷盘](flush)。整个 ISR 都不在了的时候，controller 会信任谁？"
rule:
  en: "These settings survive any crash of a process. They do not survive a power cut that takes unflushed records from the replica that leads next."
  zh: "这些配置经得起任何进程崩溃，却经不起这样的断电：下一任 leader 因此丢了未刷盘的消息。"
