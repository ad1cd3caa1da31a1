# The story of the drill order-state-loss, with a thousandth of its records.
title: { en: The order-state loss, zh: order-state 丢消息事故 }
idea:
  en: >-
    After a bad night, orders that were paid show as unpaid. The producer used `acks=all` with a [min ISR](min-isr) of 2,
    and logged no error. No disk was damaged. Some consumers even remember reading the updates that are gone.
  zh: >-
    一夜故障之后，已支付的订单又显示为未支付。生产者用的是 `acks=all`，[最小 ISR](min-isr) 为 2，日志里没有任何报错，磁盘也都完好。有些消费者甚至读到过那些如今消失的更新。
drill:
  topic: { name: order-state, replicas: [1, 2, 3] }
  producer: { acks: all }
  steps:
    - produce: { count: 50, await: false }
    - until: { pending: 0 }
    - kill: 2
    - until: { fenced: 2 }
    - produce: { count: 17, await: false }
    - until: { pending: 0 }
    - kill: 1
    - until: { fenced: 1 }
    - kill: 3
    - until: { leader: none }
    - start: 2
    - until: { leader: 2 }
    - start: 1
    - produce: { count: 1, await: false }
    - wait: 3000
    - start: 3
    - until: { isr: full, pending: 0 }
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 50, 2: 50, 3: 50 } }
    en: The evening's orders come in.
    zh: 晚间的订单陆续写入。
  - steps: [kill, until, produce, until]
    shows: { down: [2] }
    en: Broker 2 goes down. Orders keep coming.
    zh: Broker 2 宕机，订单还在不断到来。
  - steps: [kill, until, kill, until]
    shows: { down: [1, 2, 3] }
    en: Brokers 1 and 3 go down too.
    zh: Broker 1 和 3 也相继宕机。
  - steps: [start, until, start, produce, wait]
    shows: { down: [3] }
    en: The engineer on call gets broker 2 running, and then broker 1. One more order comes in.
    zh: 值班工程师先拉起 broker 2，再拉起 broker 1，随后又来了一个订单。
  - steps: [start, until]
    shows: { down: [], isr: [1, 2, 3] }
    en: Broker 3 returns three seconds later.
    zh: 三秒后，broker 3 也恢复了。
knobs:
  unclean.leader.election.enable: [true, false]
  min.insync.replicas: [2, 3]
  eligible.leader.replicas.enable: [false, true]
rule:
  en: >-
    The loss took three failures, and the stale broker had to return first. Forbidding [unclean elections](unclean)
    makes the last order wait, and costs uptime only on such a night. A min ISR of 3 loses nothing either, but only by
    refusing orders whenever one broker is down. `tidemark drill order-state-loss` runs this story at full size.
  zh: 这次丢失需要三次故障，而且落后的 broker 恰好最先恢复。禁止 [unclean 选举](unclean)会让最后一个订单多等一会儿，而且只在这样的夜晚才牺牲可用性。最小 ISR 设为 3 也不会丢消息，但靠的是任何一个 broker 宕机就拒绝订单。`tidemark drill order-state-loss` 可以按完整规模重演这次事故。
