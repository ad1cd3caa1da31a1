title: { en: The missing payments, zh: 消失的支付记录 }
idea:
  en: >-
    The payment service logged five writes as successful, and the books do not add up. The team is puzzled: the topic
    had three replicas and a [min ISR](min-isr) of 2, and only one broker failed.
  zh: >-
    支付服务的日志显示五次写入全部成功，账却对不上。团队很困惑：这个 topic 有三个副本，当时[最小 ISR](min-isr) 是 2，而且只坏了一个 broker。
drill:
  topic: { name: payments, replicas: [1, 2, 3] }
  steps:
    - produce: 3
    - until: { hw: 3 }
    - cut: [1, 2]
    - cut: [1, 3]
    - produce: { count: 2, await: false }
    - until: { leo: 5 }
    - kill: 1
    - until: { leader: 2, pending: 0 }
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: A quiet morning.
    zh: 一个平静的早晨。
  - steps: [cut, cut, produce, until]
    shows: { leo: { 1: 5, 2: 3, 3: 3 } }
    en: A switch drops packets, while payments go on.
    zh: 交换机开始丢包，支付仍在继续。
  - steps: [kill, until]
    shows: { down: [1] }
    en: Broker 1 crashes.
    zh: Broker 1 崩溃。
knobs:
  acks: [1, all]
  min.insync.replicas: [2, 3]
rule:
  en: >-
    `min.insync.replicas` protects only writes that are made with `acks=all`. The topic's owner cannot make it safe
    alone: the producer has to ask. Raising the min ISR to 3 as well would stop the payments whenever one broker is
    down.
  zh: "`min.insync.replicas` 只保护以 `acks=all` 发出的写入。光靠 topic 的配置是不够的，生产者也必须提出要求。如果再把最小 ISR 调到 3，那么任何一个 broker 宕机都会让支付停摆。"
